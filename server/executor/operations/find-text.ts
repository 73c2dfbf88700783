// ripgrep's JSON has the places of matches, but carries whole lines of any length. So its colours are read instead.
import { findText } from '@/lib/executor/find-text';
import { OperationFailure } from '@/lib/executor/operation';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { type FoundLine, type FoundText, MAX_FOUND_LINES, type TextSearch } from '@/lib/protocol/text-search';
import { type Handler, handle } from '@/server/executor/handler';
import { extensionFilter, globFilter } from '@/server/executor/search/globs';
import { ripgrep } from '@/server/executor/search/ripgrep';
import { detectEncoding, utf8 } from '@/server/platform/encoding';

const RESET = '\x1b[0m';
const MATCH = `${RESET}\x1b[4m`;
const PATH_START = `${RESET}${WORKSPACE}/`;
const FORMAT = [
  '--with-filename',
  '--no-heading',
  '--line-number',
  '--max-columns=4000',
  '--max-columns-preview',
  '--color=always',
  '--colors=path:none',
  '--colors=line:none',
  '--colors=match:none',
  '--colors=match:style:underline',
];
const CHARS_BEFORE = 14;
const EXCERPT_CHARS = 250;

export const findTextHandler: Handler = handle(findText, async ({ maxFileBytes, ...search }, { signal }) => {
  if (/[\0\n]/.test(search.query + search.include + search.exclude))
    throw new OperationFailure('invalid', 'A search cannot hold a line break or a NUL character.');
  const included = globsIn(search.include);
  const isWanted = globFilter([
    ...included.flatMap((glob) => [glob, `**/${glob}/**`]),
    ...globsIn(search.exclude).map((glob) => `!${glob}`),
  ]);

  const hits = new Map<string, Buffer[]>();
  let count = 0;
  let unfinished = '';
  const onRecord = (record: Buffer): boolean => {
    const end = record.indexOf(0);
    const piece = record.toString('utf8', 0, end < 0 ? undefined : end);
    // A line break in a file's name splits its record.
    const head = piece.startsWith(PATH_START) ? piece : `${unfinished}\n${piece}`;
    unfinished = head;
    const path = head.slice(PATH_START.length, -RESET.length);
    if (end < 0 || !isWanted([path])) return true;
    if (++count > MAX_FOUND_LINES) return false;
    hits.set(path, [...(hits.get(path) ?? []), record.subarray(end + 1)]);
    return true;
  };
  const scope = [`--max-filesize=${maxFileBytes}`, ...extensionFilter(included)];
  const args = [...FORMAT, ...scope, ...patternArguments(search), '--', WORKSPACE];
  await ripgrep({ args, separator: '\n', signal, onRecord });

  const files: FoundText['files'] = [];
  for (const [path, records] of [...hits].sort(([a], [b]) => (a < b ? -1 : 1))) {
    const codec = detectEncoding(Buffer.concat(records)) ?? utf8;
    files.push({ path, lines: records.map((record) => lineOf(codec.decode(record))) });
  }
  return { files, more: count > MAX_FOUND_LINES };
});

/** A comma inside braces belongs to its glob. */
function globsIn(list: string): string[] {
  return (list.match(/(?:\{[^{}]*\}|[^,])+/g) ?? [])
    .map((glob) => glob.trim().replace(/^\.?\/|\/$/g, ''))
    .filter(Boolean);
}

function patternArguments({ query, matchCase, wholeWord, regex }: TextSearch): string[] {
  return [
    matchCase ? '--case-sensitive' : '--ignore-case',
    regex ? '--engine=auto' : '--fixed-strings',
    ...(wholeWord ? ['--word-regexp'] : []),
    '--crlf',
    '--regexp',
    query,
  ];
}

function lineOf(record: string): FoundLine {
  const colon = record.indexOf(':');
  const [before = '', ...marked] = record
    .slice(colon + 1)
    .trimEnd()
    .split(MATCH);
  const rest = marked.flatMap((piece) => {
    const [match = '', ...after] = piece.split(RESET);
    return [match, after.join('')];
  });
  const lead = before.trimStart();
  const cut = rest.length > 0 && lead.length > CHARS_BEFORE;
  const parts: string[] = [];
  let room = EXCERPT_CHARS;
  for (const part of [cut ? `…${lead.slice(-CHARS_BEFORE).replace(/^\p{Surrogate}/u, '')}` : lead, ...rest]) {
    if (room > 0) parts.push(part.slice(0, room).toWellFormed());
    room -= part.length;
  }
  return {
    number: Number(record.slice(0, colon).replaceAll(RESET, '')),
    column: rest.length > 0 ? before.length + 1 : 1,
    parts,
  };
}
