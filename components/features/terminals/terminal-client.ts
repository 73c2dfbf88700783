import { FitAddon } from '@xterm/addon-fit';
import { WebLinksAddon } from '@xterm/addon-web-links';
import { type ITheme, Terminal as Emulator } from '@xterm/xterm';
import { backOff, FrameSocket } from '@/components/platform/frame-socket';
import { onThemeChange } from '@/components/platform/theme';
import { styleOf } from '@/components/ui/style-of';
import { CLOSE_NO_ACCESS, CLOSE_SIGNED_OUT } from '@/lib/protocol/frames';
import {
  MAX_INPUT_CHARS,
  SCROLLBACK_LINES,
  type Terminal,
  type TerminalFrame,
  terminalFrame,
  type TerminalInput,
} from '@/lib/protocol/terminals';
import { headOf } from '@/lib/text/cut';

const FULL_RESET = '\x1bc';

export type TerminalEvents = {
  onState(state: Terminal): void;
  onConnection(live: boolean): void;
  onEnded(cause?: string): void;
  onLink(url: string): void;
  /** The person wants the keyboard back. */
  onLeave(): void;
};

/** Draws one terminal into an element, and keeps it connected until `dispose`. */
export class TerminalClient {
  readonly #emulator;
  readonly #fit = new FitAddon();
  readonly #over = new AbortController();
  #socket?: FrameSocket<TerminalFrame, TerminalInput>;
  #failures = 0;
  /** What was typed while there was no connection. Undefined while there is one. */
  #held: string | undefined = '';

  constructor(
    element: HTMLElement,
    private readonly path: string,
    private readonly events: TerminalEvents,
  ) {
    const { signal } = this.#over;
    const emulator = new Emulator({
      fontFamily: styleOf('--font-mono'),
      fontSize: 13,
      lineHeight: 1.2,
      scrollback: SCROLLBACK_LINES,
      minimumContrastRatio: 4.5,
      theme: terminalTheme(),
    });
    this.#emulator = emulator;
    emulator.loadAddon(this.#fit);
    emulator.loadAddon(new WebLinksAddon((_click, url) => events.onLink(url)));
    emulator.attachCustomKeyEventHandler((key) => this.#isForShell(key));
    emulator.onData((text) => this.#type(text));
    emulator.open(element);

    const sizes = new ResizeObserver(() => this.#claimSize());
    sizes.observe(element);
    signal.addEventListener('abort', () => sizes.disconnect());
    // Another window may have given the shell its own size.
    element.addEventListener('focusin', () => this.#claimSize(), { signal });
    const recolour = (): unknown => (emulator.options.theme = terminalTheme());
    signal.addEventListener('abort', onThemeChange(recolour));
    this.#connect();
  }

  focus(): void {
    this.#emulator.focus();
  }

  dispose(): void {
    this.#disconnect();
    this.#emulator.dispose();
  }

  #disconnect(): void {
    this.#over.abort();
    this.#socket?.close();
  }

  #connect(): void {
    if (this.#over.signal.aborted) return;
    this.#socket = new FrameSocket(this.path, terminalFrame, {
      onFrames: (frames) => frames.forEach((frame) => this.#receive(frame)),
      onLost: (code) => {
        if (this.#over.signal.aborted) return;
        if ([CLOSE_NO_ACCESS, CLOSE_SIGNED_OUT].includes(code)) {
          return this.events.onEnded('You may no longer use this terminal.');
        }
        this.#held ??= '';
        this.events.onConnection(false);
        void backOff(this.#failures++, this.#over.signal).then(() => this.#connect());
      },
    });
  }

  #receive(frame: TerminalFrame): void {
    switch (frame.type) {
      case 'screen':
        this.#failures = 0;
        this.events.onConnection(true);
        this.#sendHeld();
        // Written, not called, so that it comes after what is still waiting to be drawn.
        this.#emulator.write(FULL_RESET, () => this.#emulator.resize(frame.columns, frame.rows));
        return this.#draw(frame.text, () => this.#claimSize());
      case 'output':
        return this.#draw(frame.text);
      case 'state':
        return this.events.onState(frame);
      case 'ended':
        this.#disconnect();
        return this.events.onEnded(frame.cause);
      case 'heartbeat':
    }
  }

  #draw(text: string, then?: () => void): void {
    const socket = this.#socket;
    this.#emulator.write(text, () => {
      socket?.send({ type: 'drawn', chars: text.length });
      then?.();
    });
  }

  #claimSize(): void {
    this.#fit.fit();
    const { cols, rows } = this.#emulator;
    this.#socket?.send({ type: 'resize', columns: Math.min(cols, 1000), rows: Math.min(rows, 500) });
  }

  #sendHeld(): void {
    const held = this.#held ?? '';
    this.#held = undefined;
    this.#type(held);
  }

  #type(keys: string): void {
    if (this.#held !== undefined) {
      this.#held += keys;
      return;
    }
    for (let rest = keys; rest !== ''; ) {
      const text = headOf(rest, MAX_INPUT_CHARS);
      this.#socket?.send({ type: 'keys', text });
      rest = rest.slice(text.length);
    }
  }

  #isForShell(event: KeyboardEvent): boolean {
    if (event.key === 'Escape' && event.shiftKey) {
      event.preventDefault();
      this.events.onLeave();
      return false;
    }
    // A Mac copies and pastes with Command, which the shell never gets.
    if (!event.ctrlKey || event.altKey || navigator.userAgent.includes('Mac OS')) return true;
    return !(event.key === 'v' || (event.key === 'c' && this.#emulator.hasSelection()));
  }
}

/** xterm cannot read CSS variables. The page has no magenta or cyan; xterm adjusts those for contrast. */
function terminalTheme(): ITheme {
  const color = (name: string): string => styleOf(`--color-${name}`);
  return {
    background: color('canvas'),
    foreground: color('ink'),
    cursor: color('ink'),
    cursorAccent: color('canvas'),
    selectionBackground: color('accent'),
    scrollbarSliderBackground: color('line-strong'),
    red: color('danger'),
    brightRed: color('danger'),
    green: color('success'),
    brightGreen: color('success'),
    yellow: color('warning'),
    brightYellow: color('warning'),
    blue: color('accent'),
    brightBlue: color('accent'),
    brightBlack: color('muted'),
  };
}
