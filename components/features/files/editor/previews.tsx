import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { clsx } from 'clsx';
import { FileWarning, ImageOff } from 'lucide-react';
import { type ReactNode, useCallback, useMemo, useState } from 'react';
import { OpenFileContext } from '@/components/content/contexts';
import { Markdown } from '@/components/content/markdown';
import { routeKey } from '@/components/platform/queries';
import { useFileChanges } from '@/components/platform/session/file-changes';
import { imageTypeOf } from '@/components/platform/workspace/tab';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { isWithin, nameOf, parentOf } from '@/components/platform/workspace/workspace-paths';
import { Button } from '@/components/ui/button';
import { EmptyState } from '@/components/ui/empty-state';
import { formatBytes } from '@/components/ui/format';
import { Loading } from '@/components/ui/spinner';
import { DownloadButton } from './tab-notices';

// Images are data URLs. In an <img> an SVG runs and loads nothing, and opened in a tab it has none of Berth's origin.
const MAX_IMAGE_MB = 20;

type Image = { url: string; bytes: number };

function svgImage(text: string): Image {
  const url = `data:image/svg+xml,${encodeURIComponent(text.toWellFormed())}`;
  return { url, bytes: new Blob([text]).size };
}

function imageOf(bytes: Blob, type: string | undefined): Promise<Image> {
  if (bytes.size > MAX_IMAGE_MB * 2 ** 20) throw new Error(`It is over ${MAX_IMAGE_MB} MB.`);
  const reader = new FileReader();
  return new Promise((resolve, reject) => {
    reader.onload = () =>
      typeof reader.result === 'string' && resolve({ url: reader.result, bytes: bytes.size });
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(new Blob([bytes], { type }));
  });
}

/** An image in the workspace, which follows its file. */
function useImage(path: string): UseQueryResult<Image> {
  const { sessionId, files } = useWorkspace();
  const image = useQuery({
    queryKey: routeKey('/sessions/{id}/file', { id: sessionId, query: { path } }),
    queryFn: async () => imageOf(await files.bytes(path), imageTypeOf(path)),
    gcTime: 0,
    refetchOnWindowFocus: false,
  });
  useFileChanges(
    useMemo(() => [parentOf(path)], [path]),
    (changed) => changed.some((other) => isWithin(path, other)) && void image.refetch(),
  );
  return image;
}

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

/** More would hold up the page for seconds. */
const MAX_CHARS = 300_000;
const FRONT_MATTER = /^---\n(.*?)\n---(?=\n|$)/s;

function LoadedImage({ path, alt }: { path: string; alt: string }): ReactNode {
  const { data, error } = useImage(path);
  if (data) return <img src={data.url} alt={alt} className="inline max-w-full" />;
  return (
    <span title={error?.message} className="text-muted">
      Image: {alt || path}
    </span>
  );
}

const drawImage = (path: string, alt: string): ReactNode =>
  imageTypeOf(path) && <LoadedImage path={path} alt={alt} />;

/** A Markdown file as a page. As in the chat, its HTML stays text and nothing is loaded from another host. */
export function MarkdownView({ path, text }: { path: string; text: string }): ReactNode {
  const { openFile } = useWorkspace();
  const follow = useCallback(
    (target: string, line?: number) => openFile(target, { line, rendered: line === undefined }),
    [openFile],
  );
  const source = useMemo(() => ({ folder: parentOf(path), drawImage }), [path]);
  if (text.length > MAX_CHARS) {
    return (
      <EmptyState icon={FileWarning} title="This file is too long to preview">
        It has over {MAX_CHARS.toLocaleString('en')} characters. Its source can still be edited.
      </EmptyState>
    );
  }
  return (
    // oxlint-disable-next-line jsx-a11y/no-noninteractive-tabindex -- the arrow keys scroll it
    <article aria-label="Rendered Markdown" tabIndex={0} className="h-full overflow-y-auto -outline-offset-2">
      <OpenFileContext value={follow}>
        <Markdown
          text={text.replace(FRONT_MATTER, '````yaml\n$1\n````')}
          source={source}
          className="mx-auto max-w-3xl px-6 pt-2 pb-10 text-base [&_h3]:text-xl [&_h4]:border-b [&_h4]:pb-1 [&_h4]:text-lg [&_p]:whitespace-normal [&_p_br]:inline"
        />
      </OpenFileContext>
    </article>
  );
}
