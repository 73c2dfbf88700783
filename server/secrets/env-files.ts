// Reads `.env` files as tools print them. It is lenient, since output is numbered, cut and mixed with other text.
import { REDACTED } from '@/lib/protocol/shares';
import { isSecretName, looksRandom } from './looks';
import type { Redactor } from './redactor';

/** `.env`, `.env.local`, `.env*`, `.envrc` and `prod.env`, but neither `process.env` nor `.env.example`. */
const ENV_FILE =
  /(?:(?<![\w.)\]?-])\.env(?:rc)?(?![a-z\d]|[._-](?:example|sample|template|dist)\b)|(?<=[\w-])(?<!\b(?:process|meta|Deno|Bun|os|this|self))\.env(?![\w.[(?]))/;

/** What Read, a diff or a search puts before a line. */
const MARGIN = /^(?: {0,8}\d{1,9}\t|(?:[^\s:=]{1,200}:)?\d{1,9}[:-]|[^\s:=]{0,200}\.env[\w.-]{0,30}:|[+-])?/;
const ASSIGNMENT = /^((?:# ?)?(?:export +)?)([A-Za-z_][\w.-]{0,63})([ \t]*=[ \t]*)([^=\s].*)$/s;
/** Within a command: `"NAME=two words"`, `NAME="two words"` or `NAME=word`. */
const INLINE =
  /(["'])([A-Z_][A-Z\d_]{0,63})=((?:(?!\1).){1,2000})\1|(?<![\w-])([A-Z_][A-Z\d_]{0,63})=("[^"\n]{1,2000}"|'[^'\n]{1,2000}'|[^\s"']{1,2000})/g;

const MIN_VALUE_CHARS = 6;
const ORDINARY =
  /^(?:development|production|staging|testing|localhost|127\.0\.0\.1|0\.0\.0\.0|enabled|disabled)$/i;

export function namesEnvFile(text: string): boolean {
  return ENV_FILE.test(text);
}

function split(line: string): [margin: string, rest: string] {
  const margin = MARGIN.exec(line)?.[0] ?? '';
  return [margin, line.slice(margin.length)];
}

function learnValue(redactor: Redactor, name: string, sign: string, written: string): void {
  const [, quote = '', quoted] = /^(["'`])(.*?)(?:(?<!\\)\1|$)/s.exec(written) ?? [];
  const value = (quoted ?? written.replace(/\s#.*/s, '')).trim();
  if (!value) return;
  const stands = (value.length >= MIN_VALUE_CHARS || isSecretName(name)) && !ORDINARY.test(value);
  if (stands) redactor.add(value);
  if (value.length < MIN_VALUE_CHARS || !stands) redactor.addAfter(name + sign + quote, value);
}

/** For text that names a `.env` file, and so may quote from it: takes only what is written as such a file is. */
export function learnAssignments(redactor: Redactor, text: string): void {
  const unescaped = text.replaceAll('\\n', '\n');
  for (const line of unescaped.split('\n')) {
    const [, , name = '', sign, value = ''] = ASSIGNMENT.exec(split(line)[1]) ?? [];
    if (sign === '=' && !value.startsWith('$')) learnValue(redactor, name, sign, value);
  }
  for (const [, , quotedName, quoted, name, bare] of unescaped.matchAll(INLINE)) {
    const value = quoted ?? bare ?? '';
    if (!/^"?\$/.test(value)) learnValue(redactor, quotedName ?? name ?? '', '=', value);
  }
}

/** For text that came from a `.env` file, or went into one. */
export function learnEnvFile(redactor: Redactor, text: string): void {
  for (const line of text.split('\n')) {
    const rest = split(line)[1].trim();
    const [, , name = '', sign = '', value] = ASSIGNMENT.exec(rest) ?? [];
    const alone = rest.replace(/["']$/, '');
    if (value) learnValue(redactor, name, sign, value);
    // A further line of a long value, or a value that was printed without its name.
    else if (looksRandom(alone) && !namesEnvFile(alone)) redactor.add(alone);
  }
}

/** Leaves only the names of variables, and the numbers that Read gives to lines. */
export function namesOnly(text: string): string {
  const lines = text.split('\n').map((line) => {
    const margin = /^ {0,8}\d{1,9}\t/.exec(line)?.[0] ?? '';
    const rest = line.slice(margin.length).trim();
    const [, start = '', name = '', sign = ''] = ASSIGNMENT.exec(rest) ?? [];
    return rest ? margin + start + name + sign + REDACTED : line;
  });
  return lines.join('\n');
}
