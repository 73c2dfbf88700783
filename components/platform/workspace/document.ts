import type { EditorText } from '@/lib/protocol/files';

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
