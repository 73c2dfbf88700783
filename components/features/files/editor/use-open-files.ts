import { useEffect, useState } from 'react';
import { useStore } from 'zustand';
import { useShallow } from 'zustand/shallow';
import type { WorkspaceStorage } from '@/components/platform/browser-storage';
import { useFileChanges } from '@/components/platform/session/file-changes';
import { useSessionClient } from '@/components/platform/session/session';
import { OpenFiles } from '@/components/platform/workspace/open-files';
import { rememberTabs, restoreTabs } from '@/components/platform/workspace/remembered-tabs';
import { activeTab } from '@/components/platform/workspace/tab';
import type { WorkspaceFiles } from '@/components/platform/workspace/workspace-files';
import { ancestorsOf } from '@/components/platform/workspace/workspace-paths';
import { toastError } from '@/components/ui/toast';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { WORKTREES } from '@/lib/text/worktrees';

const REMEMBER_AFTER_MS = 300;

/** A session's open files: restored from the last visit, and following the disk and the agent. */
export function useOpenFiles(files: WorkspaceFiles, storage: WorkspaceStorage): OpenFiles {
  const client = useSessionClient();
  const [editor] = useState(() => new OpenFiles(files, restoreTabs(storage)));
  const folders = useStore(
    editor.store,
    useShallow(({ tabs }) => [...new Set(tabs.flatMap((tab) => ancestorsOf(tab.path)))]),
  );

  useFileChanges(folders, (paths) => void editor.refresh(paths));
  useEffect(() => void editor.refresh(), [editor]);
  useEffect(() => client.onAgentEdit(({ path, line }) => followAgent(editor, path, line)), [client, editor]);
  useEffect(() => keepRemembered(editor, storage), [editor, storage]);
  useEffect(() => editor.typeAhead.listen(), [editor]);
  return editor;
}

function followAgent(editor: OpenFiles, path: string, line: number | undefined): void {
  // Changing tabs under someone who is typing would send their next keys to another file.
  const typing = editor.typeAhead.awaited ?? document.activeElement?.closest('.monaco-editor');
  const shown = activeTab(editor.store.getState());
  // Teammates edit side by side, in worktrees that are gone once they are done.
  const inWorktree = `${WORKSPACE}/${path}`.startsWith(`${WORKTREES}/`);
  if (typing || inWorktree || (shown?.path === path && !shown.preview)) void editor.refresh([path]);
  else void editor.open(path, { preview: true, line });
}

function keepRemembered({ store }: OpenFiles, storage: WorkspaceStorage): () => void {
  let remembered = store.getState();
  let timer: ReturnType<typeof setTimeout> | undefined;
  const remember = (): boolean => {
    clearTimeout(timer);
    timer = undefined;
    const state = store.getState();
    if (state === remembered) return true;
    const kept = rememberTabs(storage, state, remembered);
    if (kept) remembered = state;
    else
      toastError(
        'This browser has no room to keep your unsaved changes. Save them before you leave the page.',
      );
    return kept;
  };
  const beforeLeaving = (event: Event): void => {
    if (!remember()) event.preventDefault();
  };

  const listening = new AbortController();
  const unsubscribe = store.subscribe(() => {
    timer ??= setTimeout(remember, REMEMBER_AFTER_MS);
  });
  addEventListener('beforeunload', beforeLeaving, { signal: listening.signal });
  addEventListener('pagehide', remember, { signal: listening.signal });
  return () => {
    listening.abort();
    unsubscribe();
    remember();
  };
}
