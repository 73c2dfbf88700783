// Frontmatter as people write it, which often is not YAML. Each field is read alone, so a bad one costs no other.
import { parse } from 'yaml';
import { z } from 'zod';

const MAX_FRONTMATTER_CHARS = 64_000;
const OPENING = /^\s*(?:<!--(?:(?!-->)[\s\S]){0,5000}-->\s*)?---[^\S\n]*\n/;
const CLOSING = /^(?:---|\.\.\.)[^\S\n]*$/m;
const FIELD = /^["']?([A-Za-z_][\w-]*)["']?[ \t]*:(.*)$/s;
const FLAGS = { yes: /^(true|yes|on|1)$/i, no: /^(false|no|off|0)$/i };

const mapping = z.record(z.string(), z.unknown());

interface Field {
  /** As YAML reads it; nothing where it is not YAML. */
  value: unknown;
  /** As it was written, on one line. */
  written: string;
}

/** A Markdown file with fields on top. A key's case, hyphens and underscores do not matter. */
export class Frontmatter {
  readonly body: string;
  /** What could not be read, each as a phrase that can follow the file's name. Reading a flag may add one. */
  readonly problems: string[] = [];
  readonly #fields = new Map<string, Field>();

  /** `text` has been through `decodeText`. */
  constructor(text: string) {
    const rest = text.replace(OPENING, '');
    const closing = rest === text ? null : CLOSING.exec(rest);
    this.body = (closing ? rest.slice(closing.index + closing[0].length) : text).trim();
    if (!closing) {
      if (rest !== text) this.problems.push('its frontmatter has no closing ---');
    } else if (closing.index > MAX_FRONTMATTER_CHARS) {
      this.problems.push(`its frontmatter is over ${MAX_FRONTMATTER_CHARS} characters`);
    } else {
      // Text that is copied from a web page has no-break spaces.
      this.#readFields(rest.slice(0, closing.index).replaceAll('\u00a0', ' '));
    }
  }

  /** For nested fields, which a schema should check. */
  value(key: string): unknown {
    const field = this.#fields.get(spelling(key));
    return field?.value === undefined ? field?.written : (field.value ?? undefined);
  }

  /** What only looks like a list or a number, such as the hint `[file]`, comes back as it was written. */
  text(key: string): string | undefined {
    const { value, written } = this.#fields.get(spelling(key)) ?? {};
    return value === null ? undefined : (typeof value === 'string' ? value : written)?.trim() || undefined;
  }

  flag(key: string): boolean | undefined {
    const value = this.value(key);
    if (value === undefined || typeof value === 'boolean') return value;
    const text = this.text(key) ?? '';
    if (FLAGS.yes.test(text) || FLAGS.no.test(text)) return FLAGS.yes.test(text);
    this.problems.push(`${key} should be true or false`);
    return undefined;
  }

  /** A YAML list, or items between commas or spaces. Parentheses and braces keep `Bash(git add:*)` in one piece. */
  list(key: string): string[] | undefined {
    const value = this.value(key);
    if (value === undefined) return undefined;
    const text = this.text(key) ?? '';
    // YAML would cut `[Bash(a, b)]` at the comma.
    const bracketed = /^\[(.*)\]$/s.exec(text)?.[1];
    const strings = z.array(z.string()).safeParse(value).data;
    if (strings && (bracketed === undefined || /^\s*["']/.test(bracketed))) {
      return strings.flatMap((item) => splitItems(item, /,/));
    }
    return splitItems(bracketed ?? text, /[\s,;]/).filter((item) => item !== '-');
  }

  #readFields(block: string): void {
    const indent = /^[ \t]*(?=[^\s#])/m.exec(block)?.[0] ?? '';
    const lines = block
      .split('\n')
      .map((line) => (line.startsWith(indent) ? line.slice(indent.length) : line));
    const entries: string[] = [];
    for (const line of lines.filter((candidate) => !candidate.startsWith('#'))) {
      entries.push(FIELD.test(line) || entries.length === 0 ? line : `${entries.pop()}\n${line}`);
    }
    const whole = yamlFields(block);
    for (const entry of entries) {
      const [, key, rest = ''] = FIELD.exec(entry) ?? [];
      if (key === undefined) continue;
      const written = rest
        .replace(/^\s*[|>][+-]?\n/, '')
        .replace(/ # .*/g, '')
        .replace(/\s+/g, ' ')
        .trim();
      const parsed = (whole ?? yamlFields(`${key}: ${rest}`))?.[key];
      // To YAML, a comment starts in `Fixes rule #12`.
      const isCut = typeof parsed === 'string' && written.startsWith(`${parsed} #`);
      const value = isCut ? written : parsed;
      this.#fields.set(spelling(key), { value, written: unquoted(written) });
    }
    for (const [key, value] of Object.entries(whole ?? {})) {
      if (!this.#fields.has(spelling(key)))
        this.#fields.set(spelling(key), { value, written: String(value) });
    }
    if (this.#fields.size === 0 && entries.join('').trim() !== '') {
      this.problems.push('its frontmatter has no "key: value" line');
    }
  }
}

const spelling = (key: string): string => key.replace(/[-_]/g, '').toLowerCase();
const unquoted = (text: string): string =>
  /^(?:"[^"]*"|'[^']*'|“[^”]*”|‘[^’]*’)$/.test(text) ? text.slice(1, -1) : text;

function yamlFields(text: string): Record<string, unknown> | undefined {
  try {
    return mapping.safeParse(parse(text, { logLevel: 'error', uniqueKeys: false })).data;
  } catch {
    return undefined;
  }
}

function splitItems(text: string, separator: RegExp): string[] {
  const items: string[] = [];
  let item = '';
  let depth = 0;
  for (const character of text) {
    if ('({'.includes(character)) depth += 1;
    if (')}'.includes(character)) depth = Math.max(0, depth - 1);
    if (depth === 0 && separator.test(character)) {
      items.push(item);
      item = '';
    } else item += character;
  }
  return [...items, item].map((piece) => unquoted(piece.trim())).filter(Boolean);
}
