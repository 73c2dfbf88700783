// Fills a skill's or command's text. What an argument or a command's output holds is never read as a token.
import { CODE_SPAN, COMMENT, FENCE } from '@/server/session/agent-files/markup';

const INLINE_COMMAND = /(?<=^|\s)!`(?<command>[^`\n]+)`/gm;
/** Read from left to right, so that a `!` inside code or a comment starts nothing. */
const MARKUP = new RegExp(`${FENCE}|${COMMENT}|${INLINE_COMMAND.source}|${CODE_SPAN}`, 'gm');
const TOKEN = /(\\?)\$(?:ARGUMENTS\[(\d+)\]|(\d+)(?!\w)([.,]\d)?|\{(CLAUDE_\w+)\}|([A-Za-z_]\w*))/g;

export interface Values {
  /** All that followed the name. */
  args: string;
  /** The names of the first arguments. */
  names: string[];
  /** How many arguments its `argument-hint` shows. */
  hinted?: number;
  /** Such as `CLAUDE_SKILL_DIR`. */
  variables: Record<string, string>;
}

export type Piece = string | { command: string };

/** The text with its tokens filled, between the commands whose output belongs there. */
export function substitute(body: string, { args, names, hinted = 0, variables }: Values): Piece[] {
  const words = splitArguments(args);
  const used = positionsIn(body, names);
  let unbroken = 0;
  while (used.has(unbroken)) unbroken += 1;
  // `$5` is an amount or a script's own, unless the skill declares that many arguments or uses all before it.
  const expected = Math.max(names.length, hinted, unbroken);
  let argumentsUsed = false;

  function fill(text: string, inShell: boolean): string {
    return text.replace(
      TOKEN,
      (token: string, escape, indexed, numbered, cents, variable, name, at: number) => {
        const position = Number(indexed ?? numbered ?? names.indexOf(name));
        const all = name === 'ARGUMENTS';
        if (position < 0 && !all && !Object.hasOwn(variables, variable)) return token;
        if (escape) return token.slice(1);
        if (numbered && (cents || position >= expected)) return token;
        const value = all ? args : variable ? variables[variable] : (words[position] ?? (name && ''));
        if (value === undefined) return token;
        argumentsUsed ||= !variable;
        return inShell ? quoted(value, all ? words : [value], text.slice(0, at)) : value;
      },
    );
  }

  const pieces: Piece[] = [];
  let done = 0;
  for (const { command, start, end } of commandsIn(body).filter(({ isExample }) => !isExample)) {
    pieces.push(fill(body.slice(done, start), false), { command: fill(command, true) });
    done = end;
  }
  pieces.push(fill(body.slice(done), false));
  return argumentsUsed || args === '' ? pieces : [...pieces, `\n\nARGUMENTS: ${args}`];
}

/** The arguments that a text's tokens could stand for. */
export function positionsIn(body: string, names: string[]): Set<number> {
  const positions = Array.from(body.matchAll(TOKEN), ([, escape, indexed, numbered, cents, , name = '']) =>
    escape || cents ? -1 : Number(indexed ?? numbered ?? names.indexOf(name)),
  );
  return new Set(positions.filter((position) => position >= 0));
}

interface WrittenCommand {
  command: string;
  start: number;
  end: number;
  /** It stands among other text in a code block. A block of commands alone only frames their output. */
  isExample: boolean;
}

/** Each fence that opens with `!`, and each !`command` at a line's start or after a space. */
export function commandsIn(body: string): WrittenCommand[] {
  const inline = (
    { 0: whole, groups, index }: RegExpExecArray,
    offset = 0,
    isExample = false,
  ): WrittenCommand[] =>
    groups?.command === undefined
      ? []
      : [{ command: groups.command, start: offset + index, end: offset + index + whole.length, isExample }];

  return Array.from(body.matchAll(MARKUP)).flatMap((found) => {
    const { 0: whole, groups: { info, fenced, closing } = {}, index: start } = found;
    if (fenced === undefined) return inline(found);
    if (info?.trim() === '!' && /^[ \t]*```!/.test(whole)) {
      const command = fenced.replace(/\n$/, '');
      return [{ command, start, end: start + whole.length, isExample: closing === undefined }];
    }
    const isExample = fenced.replace(INLINE_COMMAND, '').trim() !== '';
    const offset = start + whole.indexOf('\n') + 1;
    return Array.from(fenced.matchAll(INLINE_COMMAND)).flatMap((each) => inline(each, offset, isExample));
  });
}

/** Quotes keep words together. One that is never closed, or stands inside a word, is just a character. */
function splitArguments(args: string): string[] {
  const words = args.matchAll(/"([^"]*)"(?!\S)|'([^']*)'(?!\S)|\S+/g);
  return Array.from(words, ([word, double, single]) => double ?? single ?? word);
}

/** Keeps a value as text in a command, whichever quotes are open after `before`. */
function quoted(value: string, words: string[], before: string): string {
  const open = before.replace(/\\.|'[^']*'|"(?:\\.|[^"\\])*"|(['"]).*/gs, '$1').match(/['"]$/)?.[0];
  const inSingle = (text: string): string => text.replaceAll("'", "'\\''");
  if (open === '"') return value.replace(/["$`\\]/g, '\\$&');
  if (open === "'") return inSingle(value);
  return words.map((word) => (/^[\w@%+=:,./-]*$/.test(word) ? word : `'${inSingle(word)}'`)).join(' ');
}
