import { MIN_HIDDEN_CHARS, REDACTED } from '@/lib/protocol/shares';
import { keysIn } from './key-formats';
import { type Labelled, labelledIn } from './labelled-values';
import { isPlaceholder, isReference, isSecretName, looksRandom } from './looks';
import { base64FormsOf, HEAD_CHARS, inSlices, linesOf, Matcher, replaceSpans, spellingsOf } from './matcher';
import { mapJson } from './text-fields';

/** So many characters in a row give a secret away. */
const PIECE_CHARS = HEAD_CHARS;
const MIN_SECRET_CHARS = 4;
const MAX_KEY_CHARS = 256;
/** Past this, as in a log full of tokens, further secrets get fewer pieces and no encodings. */
const MANY_PIECES = 100_000;

/** Learns what is secret, and then takes it out of text that leaves. It errs towards hiding. */
export class Redactor {
  /** How many places `redact` has replaced so far. */
  redactions = 0;
  /** The label counts the first characters that only say where the secret stands, and stay. */
  readonly #matcher = new Matcher<number>();
  readonly #added = new Set<string>();

  /** Takes in the secrets that a text shows, so that they are hidden also where nothing marks them. */
  async learn(whole: string): Promise<void> {
    for await (const { text, owns } of inSlices(whole)) {
      for (const { start, end } of keysIn(text).filter(owns)) this.add(text.slice(start, end));
      for (const found of labelledIn(text).filter(owns)) this.#addLabelled(found);
    }
  }

  /** The same for JSON, whose keys label their values. */
  learnFields(json: unknown): void {
    mapJson(json, (value, field = '') => {
      if (isSecretName(field)) this.#addLabelled({ value, literal: true });
      return value;
    });
  }

  /** Hides a value, its usual encodings, and long pieces of them, as are left when output is cut or wrapped. */
  add(value: string): void {
    if (this.#added.has(value)) return;
    this.#added.add(value);
    const hasRoom = this.#matcher.size < MANY_PIECES;
    for (const form of hasRoom ? formsOf(value) : linesOf(value, MIN_SECRET_CHARS)) {
      // Each piece costs memory, so encodings and very long values get fewer.
      const stride = hasRoom && form === value && form.length <= MAX_KEY_CHARS ? 1 : PIECE_CHARS / 2;
      for (let start = 0; start + PIECE_CHARS < form.length; start += stride) {
        this.#matcher.add(form.slice(start, start + PIECE_CHARS), 0);
      }
      this.#matcher.add(form.slice(-PIECE_CHARS), 0);
    }
  }

  /**
   * For what the session's people do not know. If pieces were hidden too, a preview would confirm
   * a guess at each next character.
   */
  addWhole(value: string): void {
    for (const form of formsOf(value)) this.#matcher.add(form, 0);
  }

  /** For a value too ordinary to hide everywhere, such as the `3000` after `PORT=`. */
  addAfter(before: string, value: string): void {
    const context = before.slice(-HEAD_CHARS / 2);
    this.#matcher.add(context + value, context.length);
  }

  addPhrase(phrase: string): void {
    for (const line of linesOf(phrase, MIN_HIDDEN_CHARS)) this.#matcher.add(line, 0);
  }

  /** `field` is the key that the text stands under, if it is a value in JSON. */
  redact(text: string, field = ''): string {
    const known = this.#matcher.spansIn(text).map(({ start, end, label }) => ({ start: start + label, end }));
    const labelled =
      isSecretName(field) && !isReference(text) ? [{ start: 0, end: text.length }] : labelledIn(text);
    return replaceSpans(text, [...known, ...labelled], () => {
      this.redactions++;
      return REDACTED;
    });
  }

  /** A value that may be an ordinary word or a variable is hidden only after its label. */
  #addLabelled({ value, literal }: Pick<Labelled, 'value' | 'literal'>): void {
    const [word = ''] = value.split(' ', 1);
    if (isPlaceholder(value) && !looksRandom(value)) return;
    if (literal && value.length >= (/^[a-z]+$|^\d+$/i.test(value) ? 8 : 6)) this.add(value);
    if (looksRandom(word) || /^[a-z]{12,}$/.test(value)) this.add(word);
  }
}

function formsOf(value: string): Set<string> {
  return new Set([...linesOf(value, MIN_SECRET_CHARS).flatMap(spellingsOf), ...base64FormsOf(value)]);
}
