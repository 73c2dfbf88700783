import { Folder, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { FileIcon } from '@/components/ui/file-icon';
import type { Attachments, Mention } from '@/lib/protocol/attachments';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { Chip, Chips } from './chip';
import { PlaceLabel, SelectionLabel } from './place-label';
import { Thumbnail } from './thumbnail';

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
