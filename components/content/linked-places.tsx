import { memo, type ReactNode } from 'react';
import { FileLink } from './file-link';
import { splitAtPlaces } from './references';

/** Plain text in which each `path:line` opens its file. */
export const LinkedPlaces = memo(function LinkedPlaces({ text }: { text: string }): ReactNode {
  return splitAtPlaces(text).map((part, index) =>
    part.file ? (
      <FileLink key={index} file={part.file} className="underline decoration-line-strong underline-offset-2">
        {part.text}
      </FileLink>
    ) : (
      part.text
    ),
  );
});
