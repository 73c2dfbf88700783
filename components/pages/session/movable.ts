import type { RefCallback } from 'react';

export type Movable = { element: HTMLElement; place: RefCallback<HTMLElement> };

/** An element to render into with a portal. It moves to whatever has `place` as its ref, and React keeps its state. */
export function createMovable(): Movable {
  const element = document.createElement('div');
  element.className = 'contents';
  // A browser forgets these when an element leaves the page.
  let scrolled: { part: Element; top: number; left: number }[] = [];
  let focused: Element | null = null;

  const place = (parent: HTMLElement | null): (() => void) => {
    parent?.append(element);
    for (const { part, top, left } of scrolled) part.scrollTo({ top, left, behavior: 'instant' });
    if (focused instanceof HTMLElement && element.contains(focused)) focused.focus({ preventScroll: true });
    return () => {
      focused = document.activeElement;
      scrolled = [...element.querySelectorAll('*')]
        .map((part) => ({ part, top: part.scrollTop, left: part.scrollLeft }))
        .filter(({ top, left }) => top !== 0 || left !== 0);
    };
  };
  return { element, place };
}
