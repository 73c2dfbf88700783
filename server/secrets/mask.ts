import { MIN_SECRET_CHARS } from '@/lib/protocol/variables';
import { linesOf, Matcher, type Span, spellingsOf } from './matcher';

/** Its group is the variable's name. */
export const MASK = /\[masked secret: (\w+)\]/g;
/** What Berth and ripgrep leave where they shorten a text, which may be in the middle of a secret. */
const CUT =
  /… \[\d+ more characters\](?: …)?| \[\.\.\. [\w ]{1,30}\]|\n?\[(?:…|\d+ characters cut[^\n]{0,300}|Cut: [^\n]{0,300})\]\n/g;
const MIN_FRAGMENT_CHARS = 4;

/** The label is the variable's name. */
type Named = Span & { label: string };

/**
 * Puts a variable's name in the place of its secret value, in what Berth stores and sends to a model. It guards
 * against accidents: a program that means to can always disguise a value.
 */
export class SecretMask {
  /** The name of the variable, by each way in which its value may be printed. */
  readonly #forms = new Map<string, string>();
  readonly #matcher = new Matcher<string>();

  /** Takes the values by name. */
  constructor(private readonly values: ReadonlyMap<string, string> = new Map()) {
    for (const [name, value] of values) for (const form of formsOf(value)) this.#forms.set(form, name);
    for (const [form, name] of this.#forms) this.#matcher.add(form, name);
  }

  get any(): boolean {
    return this.values.size > 0;
  }

  has(name: string): boolean {
    return this.values.has(name);
  }

  /** Whether the text occurs inside a secret. */
  contain(text: string): boolean {
    return [...this.#forms.keys()].some((form) => form.includes(text));
  }

  mask(text: string): string {
    if (!this.any) return text;
    let masked = '';
    let position = 0;
    for (const { start, end, label } of this.#spans(text)) {
      if (start >= position) masked += `${text.slice(position, start)}[masked secret: ${label}]`;
      position = Math.max(position, end);
    }
    return masked + text.slice(position);
  }

  /** For text that may go on. What is `held` may be the start of a secret, and belongs before the next piece. */
  maskSoFar(text: string): { shown: string; held: string } {
    if (!this.any) return { shown: text, held: '' };
    let safe = text.length;
    for (const form of this.#forms.keys()) safe = Math.min(safe, startOfPrefix(form, text, text.length, 1));
    for (const { start, end } of this.#spans(text).reverse()) if (start < safe && safe < end) safe = start;
    return { shown: this.mask(text.slice(0, safe)), held: text.slice(safe) };
  }

  /** Puts each value back in its mask's place, as it was stored. */
  restore(text: string): string {
    return text.replace(MASK, (mask, name: string) => this.values.get(name) ?? mask);
  }

  /** By their start, the longest first. They may overlap. */
  #spans(text: string): Named[] {
    const spans = this.#matcher.spansIn(text);
    // A text may be masked twice, and a value may occur in a mask.
    for (const { 0: mask, 1: name = '', index } of text.matchAll(MASK))
      if (this.has(name)) spans.push({ start: index, end: index + mask.length, label: name });
    const cuts = [...text.matchAll(CUT)];
    for (const [form, label] of this.#forms) {
      for (const { 0: mark, index } of cuts) {
        const after = index + mark.length;
        spans.push(
          { start: startOfPrefix(form, text, index, MIN_FRAGMENT_CHARS), end: index, label },
          { start: after, end: endOfSuffix(form, text, after), label },
        );
      }
    }
    return spans.filter(({ start, end }) => start < end).sort((a, b) => a.start - b.start || b.end - a.end);
  }
}

function formsOf(stored: string): string[] {
  const value = stored.trim().toWellFormed();
  const bytes = Buffer.from(stored);
  const forms = [
    ...spellingsOf(value),
    ...linesOf(value, MIN_SECRET_CHARS),
    bytes.toString('base64'),
    // The last group depends on what follows, such as the line break of `echo`.
    bytes.subarray(0, bytes.length - (bytes.length % 3)).toString('base64'),
  ];
  return forms.filter((form) => form.length >= MIN_SECRET_CHARS);
}

/** Where the longest unfinished `form` starts that runs up to `end`, or else `end`. */
function startOfPrefix(form: string, text: string, end: number, minChars: number): number {
  const window = text.slice(Math.max(0, end - form.length + 1), end);
  const opening = form.slice(0, minChars);
  for (let at = window.indexOf(opening); at >= 0; at = window.indexOf(opening, at + 1))
    if (form.startsWith(window.slice(at))) return end - window.length + at;
  return end;
}

/** Where the longest rest of `form` ends that begins at `start`, or else `start`. */
function endOfSuffix(form: string, text: string, start: number): number {
  const opening = text.slice(start, start + MIN_FRAGMENT_CHARS);
  if (opening.length < MIN_FRAGMENT_CHARS) return start;
  for (let at = form.indexOf(opening); at >= 0; at = form.indexOf(opening, at + 1))
    if (text.startsWith(form.slice(at), start)) return start + form.length - at;
  return start;
}
