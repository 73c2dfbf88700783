import { ImagePlus } from 'lucide-react';
import { type ReactNode, type RefObject, useEffect, useEffectEvent, useRef, useState } from 'react';
import { useStore } from 'zustand';
import { useSessionClient } from '@/components/platform/session/session';
import type { SelectionStore } from '@/components/platform/workspace/open-files';
import { IconButton } from '@/components/ui/button';
import { Spinner } from '@/components/ui/spinner';
import { Chip, Chips, RemoveButton, SelectionLabel, Thumbnail } from './chips';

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
