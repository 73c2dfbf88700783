import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '@/lib/protocol/errors';
import { decodeText } from './encoding';

const IGNORED_LINE = /[^\S\n]*(?:#.*)?(?:\n|$)/y;
const ASSIGNMENT =
  /[^\S\n]*(?:export[^\S\n]+)?(?<name>[A-Za-z_][\w.-]*)[^\S\n]*=(?:[^\S\n]*(?:"(?<double>(?:\\"|[^"])*)"|'(?<single>[^']*)')[^\S\n]*(?:#.*)?|(?![^\S\n]*["'])(?<bare>.*))(?:\n|$)/y;

export type Variables = Readonly<Record<string, string | undefined>>;

/** The environment over the `.env` file in `cwd`, unchecked, without what is empty. */
export function readVariables(env: Variables, cwd: string): Variables {
  const entries = [readEnvFile(join(cwd, '.env')), env].flatMap((source) => Object.entries(source));
  return Object.fromEntries(entries.filter(([, value]) => value?.trim()));
}

/** The variables in a `.env` file; none if there is no such file. */
export function readEnvFile(path: string): Record<string, string> {
  try {
    return parse(decodeText(readFileSync(path)));
  } catch (error) {
    // A folder named .env is a Python virtual environment.
    if (error instanceof Error && 'code' in error && (error.code === 'ENOENT' || error.code === 'EISDIR')) {
      return {};
    }
    throw new Error(`Cannot read ${path}: ${messageOf(error)}`);
  }
}

// Node's parser and dotenv pass over a line that they do not understand and cut a key at its first "#",
// and either would start Berth with settings other than those in the file.
function parse(text: string): Record<string, string> {
  const variables = new Map<string, string>();
  for (let offset = 0; offset < text.length; ) {
    const match = matchAt(IGNORED_LINE, text, offset) ?? matchAt(ASSIGNMENT, text, offset);
    if (!match) {
      // The line itself may hold a secret.
      const line = text.slice(0, offset).split('\n').length;
      throw new Error(`line ${line} is not NAME=value, or its quotes do not match.`);
    }
    const { name, double, single, bare = '' } = match.groups ?? {};
    if (name)
      variables.set(name, double?.replaceAll('\\"', '"') ?? single ?? bare.replace(/\s#.*/, '').trim());
    offset += match[0].length;
  }
  return Object.fromEntries(variables);
}

function matchAt(pattern: RegExp, text: string, offset: number): RegExpExecArray | null {
  pattern.lastIndex = offset;
  return pattern.exec(text);
}
