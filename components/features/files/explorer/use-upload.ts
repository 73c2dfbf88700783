import pLimit from 'p-limit';
import { useRef, useState } from 'react';
import { hasStatus } from '@/components/platform/api';
import type { WorkspaceFiles } from '@/components/platform/workspace/workspace-files';
import { childOf } from '@/components/platform/workspace/workspace-paths';
import { toastError } from '@/components/ui/toast';
import { messageOf } from '@/lib/protocol/errors';
import { MAX_UPLOAD_BYTES } from '@/lib/protocol/files';
import type { LocalEntry } from './local-files';

const AT_ONCE = 3;
const RATE_LIMIT_PAUSE_MS = 1000;

type Progress = {
  done: number;
  total: number;
  /** Files that are in the workspace already, and wait for a yes. Their paths are the workspace's. */
  taken: LocalEntry[];
  failures: { path: string; reason: string }[];
};
const IDLE: Progress = { done: 0, total: 0, taken: [], failures: [] };

export type Upload = Progress & {
  start: (folder: string, entries: Promise<LocalEntry[]>) => void;
  replaceTaken: () => void;
  keepTaken: () => void;
  cancel: () => void;
  dismissFailures: () => void;
};

async function send(
  files: WorkspaceFiles,
  entry: LocalEntry,
  replace: boolean,
  signal: AbortSignal,
): Promise<void> {
  const { path, file } = entry;
  signal.throwIfAborted();
  if (file && file.size > MAX_UPLOAD_BYTES) throw new Error(`It is over ${MAX_UPLOAD_BYTES / 2 ** 20} MB.`);
  try {
    await (file ? files.upload(path, file, { replace, signal }) : files.makeFolder(path));
  } catch (error) {
    if (!hasStatus(error, 429)) throw error;
    await new Promise((resolve) => setTimeout(resolve, RATE_LIMIT_PAUSE_MS));
    await send(files, entry, replace, signal);
  }
}

/** Uploads replace nothing unasked, and one file's failure does not stop the others. */
export function useUpload(files: WorkspaceFiles, onUploaded: (folder: string) => void): Upload {
  const [progress, setProgress] = useState(IDLE);
  const [limit] = useState(() => pLimit(AT_ONCE));
  const running = useRef(new AbortController());
  const change = (part: (now: Progress) => Partial<Progress>): void =>
    setProgress((now) => ({ ...now, ...part(now) }));

  const sendAll = async (entries: LocalEntry[], replace: boolean): Promise<void> => {
    const { signal } = running.current;
    change(({ done, total }) =>
      done === total ? { done: 0, total: entries.length } : { total: total + entries.length },
    );
    await limit.map(entries, async (entry) => {
      try {
        await send(files, entry, replace, signal);
      } catch (error) {
        const failure = { path: entry.path, reason: messageOf(error) };
        if (hasStatus(error, 412)) change(({ taken }) => ({ taken: [...taken, entry] }));
        else if (!signal.aborted) change(({ failures }) => ({ failures: [...failures, failure] }));
      }
      change(({ done }) => ({ done: done + 1 }));
    });
  };
  const upload = async (folder: string, entries: LocalEntry[], replace: boolean): Promise<void> => {
    if (entries.length === 0) return;
    await sendAll(
      entries.map((entry) => ({ ...entry, path: childOf(folder, entry.path) })),
      replace,
    );
    onUploaded(folder);
  };
  const keepTaken = (): void => change(() => ({ taken: [] }));

  return {
    ...progress,
    keepTaken,
    start: (folder, entries) => void entries.then((found) => upload(folder, found, false)).catch(toastError),
    replaceTaken() {
      keepTaken();
      void upload('', progress.taken, true);
    },
    cancel() {
      running.current.abort();
      running.current = new AbortController();
      keepTaken();
    },
    dismissFailures: () => change(() => ({ failures: [] })),
  };
}
