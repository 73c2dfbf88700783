import { clsx } from 'clsx';
import { ImageOff } from 'lucide-react';
import { type ReactNode, useMemo, useState } from 'react';
import { nameOf } from '@/components/platform/workspace/workspace-paths';
import { Button } from '@/components/ui/button';
import { EmptyState } from '@/components/ui/empty-state';
import { formatBytes } from '@/components/ui/format';
import { Loading } from '@/components/ui/spinner';
import { DownloadButton } from './tab-notices';
import { type Image, svgImage, useImage } from './use-image';

function NoImage({ path, reason }: { path: string; reason: string }): ReactNode {
  return (
    <EmptyState icon={ImageOff} title="This image cannot be shown" action={<DownloadButton path={path} />}>
      {reason}
    </EmptyState>
  );
}

function Picture({ path, image }: { path: string; image: Image }): ReactNode {
  const [dimensions, setDimensions] = useState<string>();
  const [brokenUrl, setBrokenUrl] = useState<string>();
  const [fitted, setFitted] = useState(true);
  if (brokenUrl === image.url)
    return <NoImage path={path} reason="It is damaged, or is not what its name says." />;
  return (
    <div className="flex h-full flex-col">
      <section
        aria-label="Image"
        // oxlint-disable-next-line jsx-a11y/no-noninteractive-tabindex -- the arrow keys scroll it
        tabIndex={0}
        className="flex min-h-0 flex-1 overflow-auto p-4 -outline-offset-2"
      >
        <img
          src={image.url}
          alt={nameOf(path)}
          className={clsx('chequered m-auto', fitted ? 'max-h-full max-w-full' : 'max-w-none')}
          onLoad={({ currentTarget: shown }) =>
            setDimensions(`${shown.naturalWidth} × ${shown.naturalHeight}`)
          }
          onError={() => setBrokenUrl(image.url)}
        />
      </section>
      <div className="flex h-8 shrink-0 items-center gap-3 border-t pr-1 pl-3 text-xs text-muted">
        <span>{dimensions}</span>
        <span className="flex-1">{formatBytes(image.bytes)}</span>
        <Button size="sm" variant="ghost" onClick={() => setFitted(!fitted)}>
          {fitted ? 'Actual size' : 'Fit'}
        </Button>
      </div>
    </div>
  );
}

export function ImageView({ path }: { path: string }): ReactNode {
  const { data, error } = useImage(path);
  if (error) return <NoImage path={path} reason={error.message} />;
  return data ? <Picture path={path} image={data} /> : <Loading label="Opening…" />;
}

/** Shows the text in the editor, saved or not. */
export function SvgView({ path, text }: { path: string; text: string }): ReactNode {
  return <Picture path={path} image={useMemo(() => svgImage(text), [text])} />;
}
