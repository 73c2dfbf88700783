import { type ReactNode, useState } from 'react';
import { apiUrl } from '@/components/platform/api';
import { useSession } from '@/components/platform/session/session';
import { Dialog } from '@/components/ui/dialog';
import type { AttachedImage } from '@/lib/protocol/attachments';

/** Its size is fixed before the image loads, so the transcript does not jump. */
export function Thumbnail({ image, className }: { image: AttachedImage; className: string }): ReactNode {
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
