import type { CommandArgument, Word, WordPart } from 'unbash';
import { HOME } from '@/lib/executor/operation';

/** A word of a command, as far as it can be known without running anything. */
export interface ShellWord {
  source: string;
  /** Without quotes and escapes. Expansions stay as they were written. */
  value: string;
  certainty: 'exact' | 'glob' | 'unknown';
  /** The start of `value` that no expansion can change. */
  fixedStart: string;
}

/** Arguments that another program supplies, as `xargs` does. */
export const SUPPLIED: ShellWord = { source: '…', value: '…', certainty: 'unknown', fixedStart: '' };

export function literal(value: string): ShellWord {
  return { source: value, value, certainty: 'exact', fixedStart: value };
}

export function readWord(word: CommandArgument): ShellWord {
  if (word.type === 'Word') return readPlainWord(word);
  const name = `${word.name}=`;
  const assigned = word.value.type === 'Word' && !word.index ? readPlainWord(word.value) : SUPPLIED;
  return {
    ...assigned,
    source: word.text,
    value: name + assigned.value,
    fixedStart: name + assigned.fixedStart,
  };
}

function readPlainWord({ text, value, parts = [] }: Word): ShellWord {
  const pieces = parts.flatMap((part): readonly WordPart[] =>
    part.type === 'DoubleQuoted' || part.type === 'LocaleString' ? part.parts : [part],
  );
  const open = pieces.filter((piece) => fixedValue(piece) === undefined);
  const [firstOpen] = open;
  const home = (known: string): string => (/^~(\/|$)/.test(text) ? HOME + known.slice(1) : known);
  // `~+`, `~-` and `~name` depend on the shell's state.
  if (/^~[^/]/.test(text)) return { source: text, value, certainty: 'unknown', fixedStart: '' };
  if (!firstOpen) return { ...literal(home(value)), source: text };
  return {
    source: text,
    value: home(value),
    certainty: open.every(({ type }) => type === 'Glob') ? 'glob' : 'unknown',
    fixedStart: home(pieces.slice(0, pieces.indexOf(firstOpen)).map(fixedValue).join('')),
  };
}

function fixedValue(part: WordPart): string | undefined {
  const fixed = part.type === 'Literal' || part.type === 'SingleQuoted' || part.type === 'AnsiCQuoted';
  return fixed ? part.value : undefined;
}

export const isExact = (word: ShellWord): boolean => word.certainty === 'exact';
export const isAssignment = (word: ShellWord): boolean => /^[A-Za-z_]\w*=/.test(word.fixedStart);

export const sourceOf = (words: readonly ShellWord[]): string => words.map(({ source }) => source).join(' ');

export function withoutAssignments(words: readonly ShellWord[]): ShellWord[] {
  const start = words.findIndex((word) => !isAssignment(word));
  return start === -1 ? [] : words.slice(start);
}

/** The name of the program, without the folder that it was called through. */
export function programOf([first]: readonly ShellWord[]): string {
  return first ? first.value.slice(first.value.lastIndexOf('/') + 1) : '';
}

/** Skips leading options, and the values of those named in `valued`, such as `-u --user`. */
export function afterOptions(words: readonly ShellWord[], valued = ''): ShellWord[] {
  const takesValue = valued.split(' ');
  let at = 0;
  for (let word = words[at]; word?.value.startsWith('-'); word = words[at]) {
    at += 1;
    if (word.value === '--') break;
    // In a cluster such as `-iu`, the first letter that takes a value takes the rest, or else the next word.
    const letters = word.value.startsWith('--') ? [] : Array.from(word.value.slice(1));
    const valuedAt = letters.findIndex((letter) => takesValue.includes(`-${letter}`));
    if (takesValue.includes(word.value) || (valuedAt !== -1 && valuedAt === letters.length - 1)) at += 1;
  }
  return words.slice(at);
}

/** The arguments that are no options, wherever they stand. */
export function operandsOf(args: readonly ShellWord[]): ShellWord[] {
  const optionsEnd = args.findIndex(({ value }) => value === '--');
  return args.filter(
    ({ value }, index) => !value.startsWith('-') || (optionsEnd !== -1 && index > optionsEnd),
  );
}
