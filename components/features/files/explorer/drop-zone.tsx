import { type DragEvent, type ReactNode, useState } from 'react';
import { droppedLocal, type LocalEntry } from './local-files';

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
