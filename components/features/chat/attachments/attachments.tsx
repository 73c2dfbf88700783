import { clsx } from 'clsx';
import { Folder, ImagePlus, TextSelect, TriangleAlert, X } from 'lucide-react';
import { type ReactNode, type RefObject, useEffect, useEffectEvent, useRef, useState } from 'react';
import { useStore } from 'zustand';
import { FileLink } from '@/components/content/file-link';
import { apiUrl } from '@/components/platform/api';
import { useSession, useSessionClient } from '@/components/platform/session/session';
import type { SelectionStore } from '@/components/platform/workspace/open-files';
import { nameOf } from '@/components/platform/workspace/workspace-paths';
import { IconButton, ignoreRepeat } from '@/components/ui/button';
import { Dialog } from '@/components/ui/dialog';
import { FileIcon } from '@/components/ui/file-icon';
import { Spinner } from '@/components/ui/spinner';
import type { AttachedImage, Attachments, LineRange, Mention, Selection } from '@/lib/protocol/attachments';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { describeLines } from '@/lib/text/mentions';

function Chip({ problem, children }: { problem?: boolean; children: ReactNode }): ReactNode {
  return (
    <li
      className={clsx(
        'flex min-h-6 max-w-full items-center gap-1.5 rounded-md border px-1.5 text-xs',
        problem ? 'border-warning/25 bg-warning-soft py-1' : 'bg-canvas',
      )}
    >
      {children}
    </li>
  );
}

function Chips({ className, children }: { className: string; children: ReactNode }): ReactNode {
  return (
    <ul aria-label="Attachments" className={clsx('flex flex-wrap items-end gap-1.5 empty:hidden', className)}>
      {children}
    </ul>
  );
}

type RemoveProps = { what: string; className?: string; onRemove: () => void };

function RemoveButton({ what, className, onRemove }: RemoveProps): ReactNode {
  return (
    <button
      type="button"
      aria-label={`Remove ${what}`}
      className={clsx('shrink-0 rounded-sm p-0.5 text-muted hover:text-ink pointer-coarse:p-1.5', className)}
      onClickCapture={ignoreRepeat}
      onClick={onRemove}
    >
      <X aria-hidden size={12} />
    </button>
  );
}

/** A file's name and lines, which opens it. */
function PlaceLabel({ path, lines }: { path: string; lines?: LineRange }): ReactNode {
  return (
    <FileLink file={{ path, line: lines?.first }} className="truncate">
      {nameOf(path)}
      {lines && <span className="text-muted">:{describeLines(lines)}</span>}
    </FileLink>
  );
}

function SelectionLabel({ selection }: { selection: Selection }): ReactNode {
  return (
    <>
      <TextSelect aria-hidden size={14} className="shrink-0 text-muted" />
      <span className="sr-only">Selected in the editor:</span>
      <PlaceLabel path={selection.path} lines={selection.lines} />
    </>
  );
}

/** Its size is fixed before the image loads, so the transcript does not jump. */
function Thumbnail({ image, className }: { image: AttachedImage; className: string }): ReactNode {
  const { id, name, width, height } = image;
  const sessionId = useSession(({ state }) => state?.id);
  const [open, setOpen] = useState(false);
  const src = apiUrl('/sessions/{id}/images/{imageId}', { id: sessionId ?? '', imageId: id });
  return (
    <>
      <button
        type="button"
        title={name}
        className={`block overflow-hidden rounded-md border bg-canvas ${className}`}
        onClick={() => setOpen(true)}
      >
        <img src={src} alt={name} className="size-full object-cover object-top" />
      </button>
      {open && (
        <Dialog
          title={name}
          description={`${width} × ${height} pixels, as the model gets it`}
          onClose={() => setOpen(false)}
        >
          <a href={src} target="_blank" rel="noreferrer" title="Open at full size">
            <img src={src} alt={name} width={width} height={height} className="mx-auto rounded-md border" />
          </a>
        </Dialog>
      )}
    </>
  );
}

export function SentAttachments({
  images,
  selection,
  mentions,
}: Attachments & { mentions?: Mention[] }): ReactNode {
  return (
    <Chips className="py-1">
      {images?.map((image) => (
        <li key={image.id}>
          <Thumbnail image={image} className="h-20 w-28" />
        </li>
      ))}
      {selection && (
        <Chip>
          <SelectionLabel selection={selection} />
        </Chip>
      )}
      {mentions?.map((mention, index) => (
        <MentionChip key={index} mention={mention} />
      ))}
    </Chips>
  );
}

function MentionChip({ mention: { path, kind, lines, problem } }: { mention: Mention }): ReactNode {
  if (problem !== undefined) {
    // What follows the first sentence is advice for the model.
    const [cause] = problem.split(/(?<=\.)\s/);
    return (
      <Chip problem>
        <TriangleAlert aria-hidden size={14} className="shrink-0 self-start text-warning" />
        <span className="min-w-0 wrap-anywhere">
          {path} was not attached. <span className="text-muted">{cause}</span>
        </span>
      </Chip>
    );
  }
  const relative = path.replace(new RegExp(`^(${WORKSPACE}|\\.)/`), '');
  return kind === 'folder' ? (
    <Chip>
      <Folder aria-hidden size={14} className="shrink-0 text-muted" />
      <span className="truncate">{path}</span>
    </Chip>
  ) : (
    <Chip>
      <FileIcon name={path} />
      <PlaceLabel path={relative} lines={lines} />
    </Chip>
  );
}

type Props = { selected: SelectionStore; onRemoved: () => void };

export function DraftAttachments({ selected, onRemoved }: Props): ReactNode {
  const draft = useSessionClient().outbox.images;
  const { images, uploads } = useStore(draft.store);
  const { selection } = useStore(selected);
  const removing = (remove: () => void) => (): void => {
    remove();
    onRemoved();
  };
  return (
    <Chips className="px-2 pt-2">
      {images.map((image) => (
        <li key={image.id} className="relative">
          <Thumbnail image={image} className="size-14" />
          <RemoveButton
            what={image.name}
            className="absolute -top-1 -right-1 border bg-raised"
            onRemove={removing(() => draft.remove(image.id))}
          />
        </li>
      ))}
      {uploads.map(({ key, name, control }) => (
        <Chip key={key}>
          <Spinner />
          <output className="truncate">Uploading {name}</output>
          <RemoveButton what={name} onRemove={removing(() => control.abort())} />
        </Chip>
      ))}
      {selection && (
        <Chip>
          <SelectionLabel selection={selection} />
          <RemoveButton
            what="the selection"
            onRemove={removing(() => selected.setState({ selection: undefined }))}
          />
        </Chip>
      )}
    </Chips>
  );
}

type AttachButtonProps = { disabled: boolean; onFiles: (files: File[]) => void };

export function AttachButton({ disabled, onFiles }: AttachButtonProps): ReactNode {
  const picker = useRef<HTMLInputElement>(null);
  return (
    <>
      <IconButton
        size="sm"
        label="Attach images"
        icon={ImagePlus}
        disabled={disabled}
        className="pointer-coarse:size-8"
        onClick={() => picker.current?.click()}
      />
      <input
        ref={picker}
        hidden
        multiple
        type="file"
        accept="image/png,image/jpeg,image/gif,image/webp"
        onChange={({ target }) => {
          onFiles([...(target.files ?? [])]);
          // Otherwise the same file could not be picked twice.
          target.value = '';
        }}
      />
    </>
  );
}

/** Takes the files that are dropped on an element, and says whether some are held over it. */
export function useFileDrop(zone: RefObject<HTMLElement | null>, onFiles: (files: File[]) => void): boolean {
  const [over, setOver] = useState(false);
  const onDrag = useEffectEvent((event: DragEvent) => {
    if (!event.dataTransfer?.types.includes('Files')) return;
    // Left alone, the browser would leave the page to show the file.
    event.preventDefault();
    setOver(event.type === 'dragover');
    if (event.type === 'drop') onFiles([...event.dataTransfer.files]);
  });
  useEffect(() => {
    const listening = new AbortController();
    for (const type of ['dragover', 'dragleave', 'drop'] as const) {
      zone.current?.addEventListener(type, (event) => onDrag(event), { signal: listening.signal });
    }
    return () => listening.abort();
  }, [zone]);
  return over;
}
