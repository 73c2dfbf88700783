import { TextSelect } from 'lucide-react';
import type { ReactNode } from 'react';
import { FileLink } from '@/components/content/file-link';
import { nameOf } from '@/components/platform/workspace/workspace-paths';
import type { LineRange, Selection } from '@/lib/protocol/attachments';
import { describeLines } from '@/lib/text/mentions';

/** A file's name and lines, which opens it. */
export function PlaceLabel({ path, lines }: { path: string; lines?: LineRange }): ReactNode {
  return (
    <FileLink file={{ path, line: lines?.first }} className="truncate">
      {nameOf(path)}
      {lines && <span className="text-muted">:{describeLines(lines)}</span>}
    </FileLink>
  );
}

export function SelectionLabel({ selection }: { selection: Selection }): ReactNode {
  return (
    <>
      <TextSelect aria-hidden size={14} className="shrink-0 text-muted" />
      <span className="sr-only">Selected in the editor:</span>
      <PlaceLabel path={selection.path} lines={selection.lines} />
    </>
  );
}
