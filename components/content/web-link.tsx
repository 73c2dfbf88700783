import { type MouseEvent, type ReactNode, use } from 'react';
import { placeInSandbox, ShowPreviewContext } from './sandbox-links';

type Props = { url: string; className?: string; children: ReactNode };

/** Opens in a new tab. A link to `localhost` opens the preview, and is plain text where there is none. */
export function WebLink({ url, className, children }: Props): ReactNode {
  const show = use(ShowPreviewContext);
  const place = placeInSandbox(url);
  if (place && !show) return children;
  const preview = (event: MouseEvent): void => {
    if (!place || event.button > 1) return;
    event.preventDefault();
    show?.(place.port, place.path);
  };
  return (
    <a
      href={url}
      title={place ? `Preview ${url}` : url}
      target="_blank"
      rel="noopener noreferrer nofollow"
      className={className}
      onClick={preview}
      onAuxClick={preview}
    >
      {children}
    </a>
  );
}
