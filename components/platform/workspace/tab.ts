import type { Document } from './document';
import { renderingOf } from './file-kinds';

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
