/** One of Monaco's commands, with the text that it takes. */
export type Stroke = { command: string; text?: string };

type Key = Pick<KeyboardEvent, 'key' | 'ctrlKey' | 'metaKey' | 'shiftKey' | 'repeat' | 'getModifierState'>;

const NAMED_KEYS: Record<string, Stroke> = {
  Enter: { command: 'type', text: '\n' },
  Tab: { command: 'tab' },
  Backspace: { command: 'deleteLeft' },
  Delete: { command: 'deleteRight' },
  ArrowLeft: { command: 'cursorLeft' },
  ArrowRight: { command: 'cursorRight' },
  ArrowUp: { command: 'cursorUp' },
  ArrowDown: { command: 'cursorDown' },
  Home: { command: 'cursorHome' },
  End: { command: 'cursorEnd' },
};

function strokeOf(event: Key): Stroke | undefined {
  if ((event.ctrlKey || event.metaKey) && !event.getModifierState('AltGraph')) return undefined;
  if (/^.$/u.test(event.key)) return { command: 'type', text: event.key };
  const named = NAMED_KEYS[event.key];
  return event.shiftKey && named?.command.startsWith('cursor')
    ? { command: `${named.command}Select` }
    : named;
}

/** Holds what is typed between asking for a file and the editor taking the keyboard. */
export class TypeAhead {
  readonly #strokes = new Map<string, Stroke[]>();
  #awaited: string | undefined;

  /** The path that keys are being held for. */
  get awaited(): string | undefined {
    return this.#awaited;
  }

  /** Without a path, keys go their usual way again. What is held stays until its file shows. */
  holdFor(path: string | undefined): void {
    this.#awaited = path;
  }

  /** Says whether the key was taken. */
  press(event: Key): boolean {
    if (event.key === 'Escape') this.holdFor(undefined);
    const stroke = strokeOf(event);
    if (this.#awaited === undefined || !stroke) return false;
    // The key that asked for the file may still be down.
    return (event.repeat && !this.#strokes.has(this.#awaited)) || this.add(stroke);
  }

  /** Says whether it was taken. */
  add(stroke: Stroke): boolean {
    if (this.#awaited === undefined) return false;
    this.#strokes.set(this.#awaited, [...(this.#strokes.get(this.#awaited) ?? []), stroke]);
    return true;
  }

  /** Ends the wait for a file, and gives what was typed for it. */
  take(path: string): Stroke[] {
    const strokes = this.#strokes.get(path) ?? [];
    this.#strokes.delete(path);
    if (this.#awaited === path) this.holdFor(undefined);
    return strokes;
  }

  /** Takes the page's keys while a file is awaited, until the person turns to something else. */
  listen(): () => void {
    const listening = new AbortController();
    const options = { capture: true, signal: listening.signal };
    const swallow = (event: Event): void => {
      event.preventDefault();
      event.stopPropagation();
    };
    const onPaste = (event: ClipboardEvent): void => {
      const text = event.clipboardData?.getData('text/plain');
      if (text && this.add({ command: 'paste', text })) swallow(event);
    };
    const onFocus = ({ target }: Event): void => {
      if (target instanceof Element && target.matches('input, textarea, [role=dialog] *'))
        this.holdFor(undefined);
    };
    addEventListener('keydown', (event) => this.press(event) && swallow(event), options);
    addEventListener('paste', onPaste, options);
    addEventListener('focusin', onFocus, options);
    addEventListener('pointerdown', () => this.holdFor(undefined), options);
    return () => listening.abort();
  }
}
