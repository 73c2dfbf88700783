// Compose's `${VARIABLE}` substitution and its env files. Values come from the caller, never from the server's environment.
import { cutLine } from '@/lib/text/cut';
import { Problem } from '@/server/session/agent-files/problem';

const MAX_NESTING = 20;
const ESCAPES: Record<string, string> = {
  a: '\x07',
  b: '\b',
  f: '\f',
  n: '\n',
  r: '\r',
  t: '\t',
  v: '\v',
  $: '$$',
  '"': '"',
  '\\': '\\',
};

export interface Variables {
  get(name: string): string | undefined;
  /** Told of one that is left empty for want of a value and a default. */
  onUnset?(name: string): void;
}

export function substitute(text: string, variables: Variables): string {
  const token = /\$\$|\$([a-z_]\w*)|\$\{([a-z_]\w*)(\}|:?[-+?])|\$\{|[{}]|$/gi;
  const malformed = (): Problem =>
    new Problem(
      `${JSON.stringify(cutLine(text, 100))} has a malformed \${...}. Write $$ for a dollar sign that should stay.`,
    );

  /** Reads to the end, or to the brace that closes this level. A default that is not `used` asks for nothing. */
  function read(depth: number, used: boolean): string {
    if (depth > MAX_NESTING) throw malformed();
    let result = '';
    let braces = 0;
    for (;;) {
      const from = token.lastIndex;
      const match = token.exec(text);
      const [whole = '', bare, braced, operator = '}'] = match ?? [];
      const name = bare ?? braced;
      result += text.slice(from, match?.index);
      if (whole === '${' || (whole === '' && depth > 0)) throw malformed();
      if (whole === '' || (whole === '}' && depth > 0 && braces === 0)) return result;
      if (name === undefined) {
        if (whole !== '$$') braces += whole === '{' ? 1 : -1;
        result += whole.charAt(0);
        continue;
      }
      const value = used ? variables.get(name) : '';
      const isSet = operator.startsWith(':') ? Boolean(value) : value !== undefined;
      if (operator === '}') {
        if (!isSet) variables.onUnset?.(name);
        result += value ?? '';
      } else if (operator.endsWith('+')) {
        const other = read(depth + 1, used && isSet);
        if (isSet) result += other;
      } else {
        const other = read(depth + 1, used && !isSet);
        if (used && !isSet && operator.endsWith('?'))
          throw new Problem(
            `The variable ${name} needs a value${other && ` (${cutLine(other, 200)})`}. Set it on the Set-up tab, not as a secret.`,
          );
        result += isSet ? value : other;
      }
    }
  }
  return read(0, true);
}

/** A value may use the lines above it, though `outer` comes first. With `raw`, values stay as they are written. */
export function readEnvFile(path: string, text: string, outer: Variables, raw = false): Map<string, string> {
  const env = new Map<string, string>();
  let room = 1024 * 1024;
  const variables: Variables = {
    ...outer,
    get(name) {
      const value = outer.get(name) ?? env.get(name);
      if ((room -= value?.length ?? 0) < 0) throw new Problem('Its variables expand to over 1 MB.');
      return value;
    },
  };
  let at = 0;
  const take = (pattern: RegExp): string[] | undefined => {
    pattern.lastIndex = at;
    const match = pattern.exec(text);
    if (match) at = pattern.lastIndex;
    return match ?? undefined;
  };

  function readValue(): string {
    if (raw) return take(/.*/y)?.[0] ?? '';
    const quote = take(/[^\S\n]*(["']?)/y)?.[1];
    if (!quote) return substitute((take(/[^\n]*/y)?.[0]?.split(' #', 1)[0] ?? '').trimEnd(), variables);
    const inside = take(quote === '"' ? /((?:[^"\\]|\\.)*)"/sy : /((?:[^'\\]|\\.)*)'/sy)?.[1];
    if (inside === undefined) throw new Problem('A closing quote is missing.');
    if (quote === "'")
      return inside.replace(/\\(.)/gs, (whole, next: string) => (next === "'" ? next : whole));
    return substitute(
      inside.replace(/\\(.)/gs, (whole, next: string) => ESCAPES[next] ?? whole),
      variables,
    );
  }

  while (at < text.length) {
    if (take(/\s+|#[^\n]*/y)) continue;
    const start = at;
    try {
      const [, name, sign] = take(/(?:export[^\S\n]+)?([\p{L}\p{N}_.[\]-]+)[^\S\n]*([=:]|\n|$)/uy) ?? [];
      if (name === undefined) throw new Problem('It is not of the form NAME=value.');
      const value = sign?.trim() ? readValue() : outer.get(name);
      if (value !== undefined) env.set(name, value);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      throw new Problem(`${path}, line ${text.slice(0, start).split('\n').length}: ${error.message}`);
    }
  }
  return env;
}
