import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { clsx } from 'clsx';
import { FileCode2 } from 'lucide-react';
import { Fragment, lazy, type ReactNode, Suspense, useEffect, useRef, useState } from 'react';
import { useStore } from 'zustand';
import { DiffEditor } from '@/components/content/monaco/diff-editor';
import { api, hasStatus } from '@/components/platform/api';
import { COMMANDS_KEYS, GO_TO_FILE_KEYS, keysLabel } from '@/components/platform/keys';
import { refreshAnew, routeKey } from '@/components/platform/queries';
import { useFileChanges } from '@/components/platform/session/file-changes';
import { activeTab, isDirty, renderingOf, type Tab } from '@/components/platform/workspace/tab';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { EmptyState } from '@/components/ui/empty-state';
import { Fallible } from '@/components/ui/fallible';
import { countOf } from '@/components/ui/format';
import { Loading } from '@/components/ui/spinner';
import { type FileDiagnostics, languageOfFile } from '@/lib/protocol/diagnostics';
import { ImageView, MarkdownView, SvgView } from './previews';
import { TabBar, TabStrip, useTabCommands } from './tab-bar';
import { TabBanner, TabPlaceholder, UnsavedDialog } from './tab-notices';

// Monaco is most of the app's weight, so it loads with the first file that is shown as text.
const CodeView = lazy(async () => ({ default: (await import('./code-view')).CodeView }));

function NoFile(): ReactNode {
  const keys = { 'Go to a file': GO_TO_FILE_KEYS, 'Run a command': COMMANDS_KEYS };
  return (
    <EmptyState icon={FileCode2} title="No file open">
      Pick one from the files. What the agent edits opens here as it works.
      <dl className="mx-auto mt-4 grid w-fit grid-cols-[auto_auto] gap-x-6 gap-y-1.5 text-left text-xs pointer-coarse:hidden">
        {Object.entries(keys).map(([action, pressed]) => (
          <Fragment key={action}>
            <dt>{action}</dt>
            <dd>
              <kbd className="rounded border bg-panel px-1.5 py-0.5 font-sans">{keysLabel(pressed)}</kbd>
            </dd>
          </Fragment>
        ))}
      </dl>
    </EmptyState>
  );
}

/** What lies over the code, if the tab is not to be seen as text. */
function coverOf(tab: Tab): ReactNode {
  const { id, path, document, rendered } = tab;
  const rendering = renderingOf(path);
  if (rendering === 'image' && !hasStatus(tab.loadError, 404)) return <ImageView key={id} path={path} />;
  if (!document) return <TabPlaceholder tab={tab} />;
  if (rendered && rendering === 'svg') return <SvgView key={id} path={path} text={document.text} />;
  if (rendered && rendering === 'markdown') return <MarkdownView key={id} path={path} text={document.text} />;
  return undefined;
}

export function EditorPane(): ReactNode {
  const { editor } = useWorkspace();
  const state = useStore(editor.store);
  const [closingId, setClosingId] = useState<number>();
  const [comparedHash, setComparedHash] = useState<string>();
  const [hadCode, setHadCode] = useState(false);
  const close = (target: Tab): void =>
    isDirty(target.document) ? setClosingId(target.id) : editor.close(target.id);
  useTabCommands({ onClose: close, onConflict: ({ document }) => setComparedHash(document?.theirs?.hash) });

  const tab = activeTab(state);
  const diagnostics = useDiagnostics(tab);
  if (!tab) {
    return (
      <section aria-label="Editor" className="h-full">
        <NoFile />
      </section>
    );
  }

  const { document } = tab;
  const cover = coverOf(tab);
  if (!cover && !hadCode) setHadCode(true);
  const checked = !isDirty(document) && diagnostics.data?.hash === document?.base.hash;
  const closing = state.tabs.find(({ id }) => id === closingId);
  const compared = document?.theirs?.hash === comparedHash ? document?.theirs : undefined;
  const compare = (): void => setComparedHash(compared ? undefined : document?.theirs?.hash);

  return (
    <section aria-label="Editor" className="flex h-full flex-col">
      <div className="flex h-9 shrink-0 border-b bg-panel">
        <TabStrip tabs={state.tabs} active={tab} onClose={close} />
      </div>
      <TabBar tab={tab}>
        <ProblemCount
          diagnostics={diagnostics}
          onShow={(line) => void editor.open(tab.path, { line, focus: true })}
        />
      </TabBar>
      <TabBanner tab={tab} comparing={Boolean(compared)} onCompare={compare} />
      <div className="relative min-h-0 flex-1">
        <Fallible what="editor">
          <div inert={Boolean(cover ?? compared)} className="absolute inset-0 inert:opacity-0">
            <Suspense fallback={<Loading label="Opening…" />}>
              {hadCode && <CodeView problems={checked ? diagnostics.data?.problems : undefined} />}
            </Suspense>
          </div>
          {document && compared && (
            <div className="absolute inset-0">
              <DiffEditor path={tab.path} before={compared.text} after={document.text} />
            </div>
          )}
        </Fallible>
        {cover && !compared && (
          <div className="absolute inset-0 bg-canvas">
            <Fallible key={tab.id} what="file">
              {cover}
            </Fallible>
          </div>
        )}
      </div>
      {closing && <UnsavedDialog tab={closing} onClose={() => setClosingId(undefined)} />}
    </section>
  );
}

const SETTLE_MS = 400;
const NO_FOLDERS: readonly string[] = [];

/** The problems of a tab's file as it is saved. They are asked for again when any file changes, since it may be imported. */
function useDiagnostics(tab: Tab | undefined): UseQueryResult<FileDiagnostics> {
  const sessionId = useWorkspace().sessionId;
  const timer = useRef<ReturnType<typeof setTimeout>>(undefined);
  useFileChanges(NO_FOLDERS, () => {
    clearTimeout(timer.current);
    const key = routeKey('/sessions/{id}/diagnostics', { id: sessionId });
    timer.current = setTimeout(() => void refreshAnew(key), SETTLE_MS);
  });
  useEffect(() => () => clearTimeout(timer.current), []);

  const { path = '', document } = tab ?? {};
  const address = { id: sessionId, query: { path } };
  return useQuery({
    queryKey: routeKey('/sessions/{id}/diagnostics', address, document?.base.hash),
    queryFn: ({ signal }) => api.get('/sessions/{id}/diagnostics', { ...address, signal }),
    enabled: document !== undefined && !document.deleted && languageOfFile(path) !== undefined,
    retry: false,
    refetchOnWindowFocus: false,
  });
}

type Props = { diagnostics: UseQueryResult<FileDiagnostics>; onShow: (line: number) => void };

/** How the check of the open file stands, so that a file without marks is not taken for a clean one. */
function ProblemCount({ diagnostics, onShow }: Props): ReactNode {
  const { data, error, isLoading } = diagnostics;
  if (isLoading) return <span>Checking…</span>;
  if (error) {
    return (
      <button
        type="button"
        title={error.message}
        className="hover:underline"
        onClick={() => void diagnostics.refetch()}
      >
        Not checked. Try again
      </button>
    );
  }
  if (!data?.hash) return null;
  const [first] = data.problems;
  if (!first) return <span>No problems</span>;
  return (
    <button
      type="button"
      title="Go to the first. F8 goes to the next"
      className={clsx('hover:underline', first.severity === 'error' ? 'text-danger' : 'text-warning')}
      onClick={() => onShow(first.line)}
    >
      {countOf(data.total, 'problem')}
    </button>
  );
}
