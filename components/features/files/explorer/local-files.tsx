import { type DragEvent, type ReactNode, useState } from 'react';

/** Something on the person's computer, by its path from what they picked or dropped. A folder has no file. */
export type LocalEntry = { path: string; file?: File };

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
