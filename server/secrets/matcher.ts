import { setImmediate } from 'node:timers/promises';

/** Texts are looked up by this many of their first characters. */
export const HEAD_CHARS = 24;
const HASH_BITS = 21;
const MIN_BASE64_CHARS = 12;
const SLICE_CHARS = 128 * 1024;
/** More than the longest thing that is looked for, which is a project's variable. */
const OVERLAP_CHARS = 33 * 1024;
/** More than a private key, whose last line is known by its first. */
const LOOKBEHIND_CHARS = 11 * 1024;

export interface Span {
  start: number;
  end: number;
}

/** Finds any number of known texts, of two characters or more, in one pass. */
export class Matcher<Label> {
  readonly #byHead = new Map<string, { text: string; label: Label }[]>();
  /** For a pair of characters, a bit for each length of a head that starts with it. */
  readonly #lengths = new Uint32Array(1 << 16);
  /** By a head's hash. Among many texts every pair occurs, and this spares most of the look-ups. */
  readonly #hashes = new Uint8Array(1 << HASH_BITS);

  get size(): number {
    return this.#byHead.size;
  }

  add(text: string, label: Label): void {
    const head = text.slice(0, HEAD_CHARS);
    const entries = this.#byHead.get(head);
    if (!entries) this.#byHead.set(head, [{ text, label }]);
    else if (!entries.some((one) => one.text === text && one.label === label)) entries.push({ text, label });
    this.#hashes[hashAt(head, 0, head.length)] = 1;
    const pair = pairAt(head, 0);
    this.#lengths[pair] = (this.#lengths[pair] ?? 0) | (1 << head.length);
  }

  /** By their start. They may overlap. */
  spansIn(text: string): (Span & { label: Label })[] {
    const spans: (Span & { label: Label })[] = [];
    for (let start = 0; start < text.length - 1; start++) {
      let lengths = this.#lengths[pairAt(text, start)] ?? 0;
      while (lengths !== 0) {
        const length = 31 - Math.clz32(lengths);
        lengths ^= 1 << length;
        if (!this.#hashes[hashAt(text, start, length)]) continue;
        for (const { text: known, label } of this.#byHead.get(text.slice(start, start + length)) ?? []) {
          if (text.startsWith(known, start)) spans.push({ start, end: start + known.length, label });
        }
      }
    }
    return spans;
  }
}

function pairAt(text: string, at: number): number {
  return ((text.charCodeAt(at) << 8) ^ text.charCodeAt(at + 1)) & 0xffff;
}

function hashAt(text: string, start: number, length: number): number {
  let hash = length;
  for (let at = start + length - 1; at >= start; at -= 3)
    hash = Math.imul(hash ^ text.charCodeAt(at), 0x9e3779b1);
  return hash >>> (32 - HASH_BITS);
}

export interface Slice {
  text: string;
  /** Of its start, in the whole text. */
  offset: number;
  /** Slices overlap, and a span belongs to the one in whose middle it starts. */
  owns: (span: Span) => boolean;
}

/** Gives others the server's attention between two slices of a long text. */
export async function* inSlices(text: string): AsyncGenerator<Slice> {
  for (let from = 0; from < text.length; from += SLICE_CHARS) {
    if (from > 0) await setImmediate();
    const offset = Math.max(0, from - LOOKBEHIND_CHARS);
    yield {
      text: text.slice(offset, from + SLICE_CHARS + OVERLAP_CHARS),
      offset,
      owns: ({ start }) => offset + start >= from && offset + start < from + SLICE_CHARS,
    };
  }
}

/** Puts a mark in the place of each span. Those that overlap or touch share one. */
export function replaceSpans(text: string, spans: Span[], mark: () => string): string {
  let result = '';
  let position = -1;
  for (const span of spans.toSorted((a, b) => a.start - b.start)) {
    if (span.start > position) result += text.slice(Math.max(0, position), span.start) + mark();
    position = Math.max(position, span.end);
  }
  return position < 0 ? text : (result + text.slice(position)).toWellFormed();
}

/** Secrets are matched line by line, because a diff or a numbered file puts something between the lines. */
export function linesOf(text: string, minChars: number): string[] {
  const lines = text.toWellFormed().split(/[\r\n]+/);
  return lines.map((line) => line.trim()).filter((line) => line.length >= minChars);
}

/** As it is, in JSON and in a URL. */
export function spellingsOf(text: string): string[] {
  return [text, JSON.stringify(text).slice(1, -1), encodeURIComponent(text)];
}

/** In longer data a value starts at any of three offsets. Characters that depend on its neighbours are left off. */
export function base64FormsOf(value: string): string[] {
  const forms = [0, 1, 2].map((offset) => {
    const bytes = Buffer.from(' '.repeat(offset) + value);
    return bytes.toString('base64').slice(Math.ceil((offset * 4) / 3), Math.floor((bytes.length * 4) / 3));
  });
  return forms.filter((form) => form.length >= MIN_BASE64_CHARS);
}
