import type { EditorText } from '@/lib/protocol/files';

export type Tab = {
  /** Stays the same when the file is renamed. */
  id: number;
  path: string;
  /** The next preview takes this tab's place. Typing in it makes it stay. */
  preview: boolean;
  /** Missing while the file is loading, or if it cannot be shown. */
  document?: Document;
  /** Markdown or SVG is shown as it looks, in place of its source. */
  rendered?: boolean;
  loadError?: Error;
  saveError?: Error;
  saving?: boolean;
};

/** A wish to look at a tab, which waits until its text is on screen. */
export type Reveal = { tabId: number; line?: number; column?: number; focus?: boolean };

export type EditorState = {
  tabs: Tab[];
  activeId?: number;
  reveal?: Reveal;
  /** The paths that were opened last, newest first, whether or not they still have a tab. */
  recent?: string[];
};

export function activeTab({ tabs, activeId }: EditorState): Tab | undefined {
  return tabs.find((tab) => tab.id === activeId);
}

/** Whether it has both a source and a rendering. */
export function canFlip({ path, document }: Tab): boolean {
  const rendering = renderingOf(path);
  return document !== undefined && (rendering === 'markdown' || rendering === 'svg');
}

/** A file's text in the editor, and how it stands to the file on disk. */
export type Document = {
  text: string;
  /** The version that `text` grew from. Its text is unknown for a draft that was just restored. */
  base: { hash: string; text?: string };
  encoding?: string;
  /** A newer version on disk, held back because taking it would replace unsaved typing. */
  theirs?: EditorText;
  deleted?: boolean;
};

export function isDirty(document: Document | undefined): boolean {
  return document !== undefined && document.text !== document.base.text;
}

export function documentOf({ text, hash, encoding }: EditorText): Document {
  return { text, base: { hash, text }, encoding };
}

/** Takes in what is on disk now. Unsaved typing always stays. */
export function reconcile(document: Document | undefined, disk: EditorText): Document {
  if (!document || !isDirty(document)) return documentOf(disk);
  const agrees =
    disk.hash === document.base.hash || disk.text === document.base.text || disk.text === document.text;
  return agrees
    ? { ...documentOf(disk), text: document.text }
    : { ...document, theirs: disk, deleted: false };
}

const IMAGE_TYPES = new Map([
  ['png', 'image/png'],
  ['jpg', 'image/jpeg'],
  ['jpeg', 'image/jpeg'],
  ['gif', 'image/gif'],
  ['webp', 'image/webp'],
  ['avif', 'image/avif'],
  ['bmp', 'image/bmp'],
  ['ico', 'image/x-icon'],
  ['svg', 'image/svg+xml'],
]);

const extensionOf = (path: string): string => /\.(\w+)$/.exec(path)?.[1]?.toLowerCase() ?? '';

export function imageTypeOf(path: string): string | undefined {
  return IMAGE_TYPES.get(extensionOf(path));
}

/** How a file can be shown other than as text. Only an `image` has no text. */
export function renderingOf(path: string): 'image' | 'svg' | 'markdown' | undefined {
  const extension = extensionOf(path);
  if (extension === 'svg') return 'svg';
  if (extension === 'md' || extension === 'markdown') return 'markdown';
  return IMAGE_TYPES.has(extension) ? 'image' : undefined;
}
