import type { ReactNode } from 'react';
import { useStore } from 'zustand';
import { useSessionClient } from '@/components/platform/session/session';
import type { SelectionStore } from '@/components/platform/workspace/open-files';
import { Spinner } from '@/components/ui/spinner';
import { Chip, Chips, RemoveButton } from './chip';
import { SelectionLabel } from './place-label';
import { Thumbnail } from './thumbnail';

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
