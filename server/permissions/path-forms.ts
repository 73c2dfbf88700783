// The forms in which models write a path. Pure.
import { posix } from 'node:path';
import { unescape } from 'node:querystring';
import { HOME } from '@/lib/executor/operation';
import { WORKSPACE } from '@/lib/protocol/sandbox';

/** The inputs that hold a tool's path. A tool has one at most. */
export const PATH_FIELDS = ['file_path', 'notebook_path', 'path'];

const FILE_URL = /^file:(\/\/(localhost(?=\/))?|(?=\/))/i;
const QUOTED = /^(?:"(.*)"|'(.*)'|`(.*)`|“(.*)”|<(.*)>)(\/.*)?$/s;
const SHELL_ESCAPE = /\\([ ()[\]{}&'"$!#;,@])/g;
/** `:12`, `:12:5`, `:12-20`, `#L12` or `#L12-L20` */
const LINES = /(?::|#L)(\d{1,9})(?:-L?(\d{1,9})|:\d+)?:?$/;
/** Weak models put a textbook's home folder in front of a relative path. A dotfile there is no project's file. */
const PLACEHOLDER = /^\/((home|Users)\/user(name)?|path\/to)(\/(workspace|sandbox|repo))?(?=\/[^.]|\/?$)/;

/** What can only be meant as a shell or a browser reads it. A file of such a name is reached with `./` in front. */
export function expanded(path: string): string {
  return (FILE_URL.test(path) ? unescape(path.replace(FILE_URL, '')) : path)
    .replace(/^(~|\$HOME|\$\{HOME\})(?=\/|$)/, HOME)
    .replace(/^(\$TMPDIR|\$\{TMPDIR\})(?=\/|$)/, '/tmp')
    .replace(/^(\$PWD|\$\{PWD\}|\$\(pwd\))(?=\/|$)/, '.')
    .replace(PLACEHOLDER, '.');
}

/** Without white space and quotes around it, shell escapes and Windows' separators. */
export function tidied(path: string): string {
  const trimmed = path.replace(/[\u200b\ufeff]/g, '').trim();
  const bare = QUOTED.exec(trimmed)?.slice(1).join('').trim() ?? trimmed;
  const unescaped = bare.replace(SHELL_ESCAPE, '$1');
  const isWindows = unescaped.includes('\\') && !bare.includes('/');
  return expanded((isWindows ? bare : unescaped).replace(/\\+/g, '/'));
}

export interface Reading {
  path: string;
  /** As Read takes them. */
  lines?: { offset: number; limit?: number };
  /** It drops what may be part of a name, so no file is made by it. */
  isGuess?: boolean;
  /** It takes the first name for a mention's mark, or for the root. */
  changesStart?: boolean;
}

/** What a path may mean, the most literal first. */
export function readingsOf(written: string): Reading[] {
  const tidy = tidied(written);
  const unmarked = tidied(tidy.replace(/^@/, '')).replace(/^workspace(?=\/|$)/, WORKSPACE);
  const changesStart = unmarked !== tidy;
  const guesses = [unmarked, unmarked.includes('%20') ? unescape(unmarked) : unmarked];
  const readings: Reading[] = [
    { path: expanded(written) },
    { path: tidy },
    { ...withoutLines(tidy), isGuess: true },
    ...guesses
      .flatMap((path) => [{ path }, withoutLines(path)])
      .map((one) => ({ ...one, isGuess: true, changesStart })),
  ];
  return readings.filter(({ path }, index) => readings.findIndex((other) => other.path === path) === index);
}

function withoutLines(path: string): Reading {
  const [suffix, first, last] = LINES.exec(path) ?? [];
  if (!suffix) return { path };
  const limit = last ? Number(last) - Number(first) + 1 : undefined;
  return { path: tidied(path.slice(0, -suffix.length)), lines: { offset: Number(first), limit } };
}

const FOREIGN: [RegExp, string][] = [
  [/^[a-z][a-z\d+.-]+:\/\//i, 'is a URL'],
  [/^[a-z]:\//i, 'starts with a Windows drive'],
  [/^(~[\w.-]+|\$[A-Z_]+|\$\{\w+\}|\$\(.*\)|%\w+%)\//, 'starts with something that only a shell expands'],
];

const ODD: [RegExp, string][] = [
  [/^@|^workspace\//, 'starts oddly. If that is meant, put ./ in front'],
  [/(\/|^)\.{0,2}$/, 'names a folder, not a file'],
  [/(\.\w+:\d+([:-]\d+)?:?|#L\d+(-L?\d+)?)$/, 'ends in a line number'],
  [
    /[\p{Cc}"`*\\<>]|%20|(^|\/)\s|\s(\/|$)|^'|'$/u,
    'has characters that are seldom meant. If they are, make it with Bash',
  ],
];

/** Why a path at which nothing exists is taken for a slip. It completes a sentence about the path. */
export function slipIn(path: string, toBeMade: boolean): string | undefined {
  return [...FOREIGN, ...(toBeMade ? ODD : [])].find(([pattern]) => pattern.test(path))?.[1];
}

/** A glob's leading plain folders join the path, so that the folder really searched is the one checked. */
export function splitGlob(pattern: string, path = '.'): { folder: string; rest: string } {
  if (!pattern.includes('/')) return { folder: path, rest: `**/${pattern}` };
  const [base = ''] = /^([^*?[{(\\]*\/)?/.exec(pattern) ?? [];
  return {
    folder: base.startsWith('/') ? base : posix.join(path, base),
    rest: pattern.slice(base.length) || '**',
  };
}
