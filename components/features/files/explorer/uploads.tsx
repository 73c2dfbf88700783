import pLimit from 'p-limit';
import { type DragEvent, type ReactNode, useRef, useState } from 'react';
import { hasStatus } from '@/components/platform/api';
import type { WorkspaceFiles } from '@/components/platform/workspace/workspace-files';
import { childOf } from '@/components/platform/workspace/workspace-paths';
import { Banner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { Dialog, DialogActions } from '@/components/ui/dialog';
import { countOf } from '@/components/ui/format';
import { toastError } from '@/components/ui/toast';
import { messageOf } from '@/lib/protocol/errors';
import { MAX_UPLOAD_BYTES } from '@/lib/protocol/files';

/** Something on the person's computer, by its path from what they picked or dropped. A folder has no file. */
type LocalEntry = { path: string; file?: File };

/** Opens the browser's chooser. Gives nothing if it is dismissed. */
export function pickLocal(kind: 'files' | 'folder'): Promise<LocalEntry[]> {
  const input = document.createElement('input');
  Object.assign(input, { type: 'file', multiple: true, webkitdirectory: kind === 'folder' });
  return new Promise((resolve) => {
    const picked = (): void =>
      resolve([...(input.files ?? [])].map((file) => ({ path: file.webkitRelativePath || file.name, file })));
    input.addEventListener('change', picked);
    input.addEventListener('cancel', picked);
    input.click();
  });
}

const isFile = (entry: FileSystemEntry): entry is FileSystemFileEntry => entry.isFile;
const isFolder = (entry: FileSystemEntry): entry is FileSystemDirectoryEntry => entry.isDirectory;

async function childrenOf(reader: FileSystemDirectoryReader): Promise<FileSystemEntry[]> {
  // A reader gives a hundred at a time.
  const some = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
  return some.length === 0 ? [] : [...some, ...(await childrenOf(reader))];
}

async function walk(entry: FileSystemEntry): Promise<LocalEntry[]> {
  const path = entry.fullPath.slice(1);
  if (isFile(entry))
    return [{ path, file: await new Promise<File>((resolve, reject) => entry.file(resolve, reject)) }];
  const children = isFolder(entry) ? await childrenOf(entry.createReader()) : [];
  return children.length === 0 ? [{ path }] : (await Promise.all(children.map(walk))).flat();
}

/** Call it during the drop: the browser empties the transfer afterwards. */
async function droppedLocal({ items }: DataTransfer): Promise<LocalEntry[]> {
  const found = [...items].map(async (item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    if (entry?.isDirectory) return walk(entry);
    return file ? [{ path: file.name, file }] : [];
  });
  return (await Promise.all(found)).flat();
}

type Props = {
  /** Where a drop would go. Without one, drops are refused. */
  folder: string | undefined;
  onDrop: (folder: string, entries: Promise<LocalEntry[]>) => void;
  children: ReactNode;
};

export function DropZone({ folder, onDrop, children }: Props): ReactNode {
  const [over, setOver] = useState(false);
  const onDrag = (event: DragEvent): void => {
    if (!event.dataTransfer.types.includes('Files')) return;
    // Left alone, the browser would leave the page to show the file.
    event.preventDefault();
    event.dataTransfer.dropEffect = folder === undefined ? 'none' : 'copy';
    if (folder === undefined) return;
    setOver(event.type === 'dragover');
    if (event.type === 'drop') onDrop(folder, droppedLocal(event.dataTransfer));
  };
  return (
    <div
      role="presentation"
      className="relative flex min-h-0 flex-1 flex-col"
      onDragOver={onDrag}
      onDragLeave={onDrag}
      onDrop={onDrag}
    >
      {children}
      {over && (
        <div className="pointer-events-none absolute inset-1 flex items-end rounded-md border border-dashed border-accent p-1">
          <p className="w-full truncate rounded bg-accent-soft px-2 py-1 text-center text-accent">
            Upload to {folder || 'the top folder'}
          </p>
        </div>
      )}
    </div>
  );
}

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

const LISTED = 5;

function Listed({ lines }: { lines: string[] }): ReactNode {
  return (
    <ul className="wrap-anywhere">
      {lines.slice(0, LISTED).map((line, index) => (
        <li key={index}>{line}</li>
      ))}
      {lines.length > LISTED && <li>and {lines.length - LISTED} more</li>}
    </ul>
  );
}

export function UploadStatus({ upload }: { upload: Upload }): ReactNode {
  const { done, total, taken, failures } = upload;
  const action = (label: string, onClick: () => void): ReactNode => (
    <Button size="sm" onClick={onClick}>
      {label}
    </Button>
  );
  if (done < total) {
    return (
      <Banner flush busy actions={action('Cancel', upload.cancel)}>
        Uploading {done + 1} of {total}…
      </Banner>
    );
  }
  return (
    <>
      {failures.length > 0 && (
        <Banner flush tone="danger" actions={action('Dismiss', upload.dismissFailures)}>
          Not uploaded:
          <Listed lines={failures.map(({ path, reason }) => `${path}: ${reason}`)} />
        </Banner>
      )}
      {taken.length > 0 && (
        <Dialog
          title={`Replace ${countOf(taken.length, 'file')}?`}
          description="The workspace has files of these names. Replacing them cannot be undone."
          onClose={upload.keepTaken}
        >
          <div className="mb-3 font-mono text-xs/5">
            <Listed lines={taken.map(({ path }) => path)} />
          </div>
          <DialogActions>
            <Button onClick={upload.keepTaken}>Skip</Button>
            <Button variant="danger" onClick={upload.replaceTaken}>
              Replace
            </Button>
          </DialogActions>
        </Dialog>
      )}
    </>
  );
}
