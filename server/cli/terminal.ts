import { type ParseArgsConfig, parseArgs, stripVTControlCharacters } from 'node:util';
import { messageOf } from '@/lib/protocol/errors';

export function parseOptions<Options extends ParseArgsConfig['options']>(
  args: string[],
  options: Options,
  misuse: (fault: string) => Error,
): ReturnType<typeof parseArgs<{ args: string[]; options: Options; allowPositionals: true }>> {
  try {
    return parseArgs({ args, options, allowPositionals: true });
  } catch (error) {
    throw misuse(messageOf(error));
  }
}

/** What a model, a repository or a server wrote must not drive the terminal, also behind `tee` or in a CI log. */
export function printable(text: string): string {
  return stripVTControlCharacters(text).replaceAll(/[^\P{Cc}\t\n]/gu, '');
}

/** JSON leaves the control characters above ASCII as they are, and terminals obey some. */
export function jsonLine(value: unknown): string {
  return JSON.stringify(value).replaceAll(
    /[\p{Cc}\u2028\u2029]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** For the person, on standard error. The console ignores a stream that was closed. */
export function tell(text: string): void {
  console.error('%s', printable(text));
}

export function print(line: string): void {
  process.stdout.write(`${line}\n`);
}

/** Rejects if what was printed could not be written. */
export function flush(): Promise<void> {
  return new Promise((resolve, reject) => {
    process.stdout.write('', (error) => (error ? reject(error) : resolve()));
  });
}
