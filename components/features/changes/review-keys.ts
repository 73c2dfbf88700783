import type { KeyboardEvent } from 'react';

/** The diff cannot be typed in, so letters are free. What changes a file takes two keys. */
export const KEYS = {
  nextChange: { key: 'N', label: 'Next change' },
  previousChange: { key: 'P', label: 'Previous change' },
  nextFile: { key: 'J', label: 'Next file' },
  previousFile: { key: 'K', label: 'Previous file' },
  comment: { key: 'C', label: 'Comment on the selected lines' },
  viewed: { key: 'V', label: 'Mark as viewed' },
  revertHunk: { key: 'Alt+R', label: 'Revert this change' },
  undo: { key: 'Ctrl+Z', label: 'Undo' },
};
export type Command = keyof typeof KEYS;
/** Those that are possible now. */
export type Commands = Partial<Record<Command, () => void>>;

export function labelOf(command: Command): string {
  return `${KEYS[command].label} (${KEYS[command].key})`;
}

/** Monaco's own field, `.inputarea`, is the diff itself. */
const FIELDS = 'input:not([type=checkbox]), textarea:not(.inputarea)';

export function runCommandFor(event: KeyboardEvent, commands: Commands): void {
  if (event.shiftKey || (event.target instanceof Element && event.target.matches(FIELDS))) return;
  // With Alt on a Mac, or a layout without Latin letters, the key in that letter's place.
  const letter = /^[a-z]$/i.test(event.key) ? event.key.toUpperCase() : event.code.replace('Key', '');
  const pressed = `${event.ctrlKey || event.metaKey ? 'Ctrl+' : ''}${event.altKey ? 'Alt+' : ''}${letter}`;
  const [name] = Object.entries(KEYS).find(([, { key }]) => key === pressed) ?? [];
  if (!name) return;
  event.preventDefault();
  event.stopPropagation();
  Object.entries(commands).find(([command]) => command === name)?.[1]?.();
}
