const IS_MAC = /Mac|iPhone|iPad/.test(navigator.userAgent);

export const GO_TO_FILE_KEYS = 'Mod+P';
export const COMMANDS_KEYS = 'Mod+Shift+P';

type Press = Pick<KeyboardEvent, 'key' | 'code' | 'ctrlKey' | 'metaKey' | 'altKey' | 'shiftKey'>;

/** A press with a modifier, spelled as a command's `keys`. `Mod` is Cmd on a Mac and Ctrl elsewhere. */
export function keysOf({ key, code, ctrlKey, metaKey, altKey, shiftKey }: Press): string | undefined {
  const [mod, other] = IS_MAC ? [metaKey, ctrlKey] : [ctrlKey, metaKey];
  if (other || !(mod || altKey)) return undefined;
  // On a layout without Latin letters, and under a Mac's Option, the key is known by its place.
  const letter = /^[a-z]$/i.test(key) ? key.toUpperCase() : code.replace(/^Key/, '');
  return [mod && 'Mod', altKey && 'Alt', shiftKey && 'Shift', letter].filter(Boolean).join('+');
}

export function keysLabel(keys: string): string {
  return IS_MAC
    ? keys.replace('Mod+', '⌘').replace('Alt+', '⌥').replace('Shift+', '⇧')
    : keys.replace('Mod', 'Ctrl');
}
