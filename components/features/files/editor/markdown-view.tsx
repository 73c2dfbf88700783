import { FileWarning } from 'lucide-react';
import { type ReactNode, useCallback, useMemo } from 'react';
import { OpenFileContext } from '@/components/content/contexts';
import { Markdown } from '@/components/content/markdown';
import { imageTypeOf } from '@/components/platform/workspace/file-kinds';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { parentOf } from '@/components/platform/workspace/workspace-paths';
import { EmptyState } from '@/components/ui/empty-state';
import { useImage } from './use-image';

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
          streaming={false}
          source={source}
          className="mx-auto max-w-3xl px-6 pt-2 pb-10 text-base [&_h3]:text-xl [&_h4]:border-b [&_h4]:pb-1 [&_h4]:text-lg [&_p]:whitespace-normal [&_p_br]:inline"
        />
      </OpenFileContext>
    </article>
  );
}
