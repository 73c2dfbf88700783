import { Folder } from 'lucide-react';
import { useEffect } from 'react';
import { useStore } from 'zustand';
import { useSession } from '@/components/platform/session/session';
import { activeTab } from '@/components/platform/workspace/tab';
import { usePathMatches, useWorkspace } from '@/components/platform/workspace/workspace';
import { nameOf, parentOf } from '@/components/platform/workspace/workspace-paths';
import { FileIcon } from '@/components/ui/file-icon';
import { bestMatches } from '@/lib/text/best-matches';
import type { Choice, Choices } from './choice';
import { parseFileQuery } from './file-query';

const SHOWN = 50;
const LIST_AFTER_MS = 1000;

/** Has the sandbox list its files once the page has settled, so that the first letter typed need not wait for that. */
export function useEarlyListing(): void {
  const { files } = useWorkspace();
  const running = useSession((view) => view.state?.sandbox.phase === 'running');
  useEffect(() => {
    if (!running) return undefined;
    // A failure shows when someone looks for a file.
    const timer = setTimeout(() => void files.match('', 1).catch(() => {}), LIST_AFTER_MS);
    return () => clearTimeout(timer);
  }, [files, running]);
}

const isFolder = (path: string): boolean => path.endsWith('/');

function folderChoice(folder: string): Choice {
  const path = folder.slice(0, -1);
  const icon = <Folder aria-hidden size={14} className="shrink-0 text-muted" />;
  return { key: folder, icon, label: `${nameOf(path)}/`, detail: parentOf(path), completion: folder };
}

/** Recent files, then other files, then folders. With nothing typed, not even '', it asks the server nothing. */
export function useFileChoices(typed: string | undefined): Choices {
  const { editor, openFile } = useWorkspace();
  const recent = useStore(editor.store, (state) => state.recent) ?? [];
  const shown = useStore(editor.store, (state) => activeTab(state)?.path);
  const { path: query, line, column } = parseFileQuery(typed ?? '');
  const { data, error, isFetching } = usePathMatches(query, SHOWN, typed !== undefined);

  const fileChoice = (path: string, hint?: string): Choice => ({
    key: path,
    icon: <FileIcon name={path} />,
    label: nameOf(path),
    detail: parentOf(path),
    hint: line ? `line ${line}` : hint,
    run: () => openFile(path, { line, column, focus: true }),
  });
  if (query === '' && typed?.trimStart().startsWith(':')) {
    const note = shown ? 'Type a line number.' : 'Open a file first.';
    return { items: shown && line ? [fileChoice(shown)] : [], query, note };
  }

  // A recent file leads if its name holds the query in one piece. With the open file last, Enter alone goes back.
  const known = recent
    .filter((path) => nameOf(path).toLowerCase().includes(query.toLowerCase()))
    .sort((a, b) => Number(a === shown) - Number(b === shown));
  // The answer to an earlier keystroke stands in meanwhile, as far as it fits what is typed now.
  const found = bestMatches([...new Set([...recent, ...(data ?? [])])], query, SHOWN);
  const exact = [...known, ...found].filter((path) => path === query || nameOf(path) === query);
  const paths = [...new Set([...exact, ...known, ...found])].filter((path) => !isFolder(path));
  const items = [
    ...paths.map((path) => fileChoice(path, recent.includes(path) ? 'recent' : undefined)),
    ...found.filter((path) => isFolder(path) && path !== query).map(folderChoice),
  ];
  // Ignored files are not listed, but can be named.
  if (!isFetching && !error && /[./]/.test(query) && !isFolder(query) && items.length === 0)
    items.push(fileChoice(query, 'as typed'));
  return {
    items,
    query: nameOf(query),
    busy: isFetching && (query !== '' || known.length === 0),
    note: error?.message ?? (isFetching ? 'Looking…' : 'No file matches.'),
  };
}
