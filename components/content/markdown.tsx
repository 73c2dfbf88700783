import { clsx } from 'clsx';
import {
  Children,
  type ComponentProps,
  createContext,
  createElement,
  type JSX,
  memo,
  type MouseEvent,
  type ReactNode,
  use,
} from 'react';
import { type Components, type ExtraProps, Streamdown } from 'streamdown/core';
import { keyboardScrollable } from '@/components/ui/keyboard-scrollable';
import { CodeBlock } from './code-block';
import { FileLink } from './file-link';
import { LinkedPlaces } from './linked-places';
import { decoded, externalUrl, fileLinkedFrom, linkedFile, mentionedFile } from './references';
import { placeInSandbox, ShowPreviewContext } from './sandbox-links';

type Tag = keyof JSX.IntrinsicElements;
type Props<T extends Tag> = ComponentProps<T> & ExtraProps;
type Element = NonNullable<ExtraProps['node']>;

function styled(tag: Tag, className: string): (props: ExtraProps) => ReactNode {
  return ({ node: _node, ...props }) => createElement(tag, { ...props, className });
}

/** As `styled`, and a `path:line` in its text opens the file. */
function prose(tag: Tag, className: string): (props: ExtraProps & { children?: ReactNode }) => ReactNode {
  return function Prose({ node: _node, children, ...props }) {
    const linked = use(LinksFiles)
      ? Children.map(children, (child) => (typeof child === 'string' ? <LinkedPlaces text={child} /> : child))
      : children;
    return createElement(tag, { ...props, className }, linked);
  };
}

function textIn(node: Element | undefined): string {
  const parts = node?.children.map((child) =>
    child.type === 'element' ? textIn(child) : child.type === 'text' ? child.value : '',
  );
  return parts?.join('') ?? '';
}

const LINK = 'text-accent underline decoration-accent/40 underline-offset-2 hover:decoration-accent';

/** Off inside a link, and on a page that has no editor to open a file in. */
const LinksFiles = createContext(true);

/** The workspace file that the text is from: where its links start, and how the images beside it are drawn. */
type MarkdownSource = { folder: string; drawImage: (path: string, alt: string) => ReactNode };
const Source = createContext<MarkdownSource | undefined>(undefined);

function Link({ href = '', children }: Props<'a'>): ReactNode {
  const url = externalUrl(href);
  if (url) {
    return (
      <WebLink url={url} className={LINK}>
        <LinksFiles value={false}>{children}</LinksFiles>
      </WebLink>
    );
  }
  const source = use(Source);
  const file = use(LinksFiles) && (source ? fileLinkedFrom(source.folder, href) : linkedFile(decoded(href)));
  if (!file) return children;
  return (
    <FileLink file={file} className={LINK}>
      <LinksFiles value={false}>{children}</LinksFiles>
    </FileLink>
  );
}

/** Loading an image would hand its address, and whatever the model put there, to another host. */
function ImageLink({ src, alt = '' }: Props<'img'>): ReactNode {
  const href = typeof src === 'string' ? src : '';
  const source = use(Source);
  const file = source && fileLinkedFrom(source.folder, href);
  return (
    (file && source.drawImage(file.path, alt)) ?? <Link href={href}>{alt ? `Image: ${alt}` : 'Image'}</Link>
  );
}

function InlineCode({ node }: Props<'code'>): ReactNode {
  const text = textIn(node);
  const links = use(LinksFiles);
  const file = links && mentionedFile(text);
  const code = <code className="rounded bg-hover box-decoration-clone px-1 py-px text-[0.9em]">{text}</code>;
  if (links && placeInSandbox(text))
    return (
      <WebLink url={text} className={LINK}>
        {code}
      </WebLink>
    );
  return file ? <FileLink file={file}>{code}</FileLink> : code;
}

function Fence({ node }: Props<'pre'>): ReactNode {
  const code = node?.children.find((child) => child.type === 'element');
  const [className = ''] = [code?.properties.className].flat();
  const language = String(className).replace('language-', '');
  return <CodeBlock code={textIn(code).replace(/\n$/, '')} language={language} />;
}

function Table({ children }: Props<'table'>): ReactNode {
  return (
    <div ref={keyboardScrollable} className="overflow-x-auto rounded-md border">
      <table className="w-full text-sm wrap-break-word">{children}</table>
    </div>
  );
}

const LIST = 'space-y-1 marker:text-muted [li>&]:mt-1';

// A message sits inside a page, so its headings rank below the page's own.
const components: Components = {
  h1: styled('h3', 'pt-2 text-lg font-semibold'),
  h2: styled('h4', 'pt-2 font-semibold'),
  h3: styled('h5', 'pt-1 font-semibold'),
  h4: styled('h6', 'font-semibold'),
  h5: styled('h6', 'font-semibold'),
  h6: styled('h6', 'font-semibold'),
  p: prose('p', 'whitespace-pre-line [&_br]:hidden'),
  em: prose('em', 'italic'),
  strong: prose('strong', 'font-semibold'),
  ul: styled('ul', `${LIST} list-disc pl-5 has-[>li>input]:list-none has-[>li>input]:pl-0`),
  ol: styled('ol', `${LIST} list-decimal pl-6`),
  li: prose('li', '[&>:is(p,div)+*]:mt-2 [&>div]:mt-2 [&>input]:mr-0.5 [&>input]:align-[-1px]'),
  blockquote: styled('blockquote', 'space-y-2 border-l-2 border-line-strong pl-3 text-muted'),
  hr: styled('hr', 'my-4'),
  thead: styled('thead', 'bg-panel'),
  tbody: 'tbody',
  tr: 'tr',
  th: styled('th', 'px-2.5 py-1 text-left font-medium'),
  td: prose('td', 'border-t px-2.5 py-1 align-top'),
  table: Table,
  a: Link,
  img: ImageLink,
  pre: Fence,
  code: InlineCode,
};

/** With no plugin to parse it, HTML in the text is shown as the characters that it is made of. */
const NO_PLUGINS: [] = [];
const keepUrl = (url: string): string => url;
const MENDING = { linkMode: 'text-only', htmlTags: false, katex: false } as const;

type MarkdownProps = {
  text: string;
  streaming?: boolean;
  linksFiles?: boolean;
  source?: MarkdownSource;
  className?: string;
};

/** Text from a model or a repository. It can run nothing, and load nothing from another host. */
export const Markdown = memo(function Markdown({
  text,
  streaming = false,
  linksFiles = true,
  source,
  className,
}: MarkdownProps): ReactNode {
  return (
    <LinksFiles value={linksFiles}>
      <Source value={source}>
        <Streamdown
          className={clsx('space-y-2.5 wrap-anywhere', className)}
          components={components}
          rehypePlugins={NO_PLUGINS}
          urlTransform={keepUrl}
          parseIncompleteMarkdown={streaming}
          remend={MENDING}
        >
          {text}
        </Streamdown>
      </Source>
    </LinksFiles>
  );
});

type WebLinkProps = { url: string; className?: string; children: ReactNode };

/** Opens in a new tab. A link to `localhost` opens the preview, and is plain text where there is none. */
function WebLink({ url, className, children }: WebLinkProps): ReactNode {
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
