import { statSync } from 'node:fs';
import { basename, relative } from 'node:path';
import { isHidden } from '@/lib/executor/hidden';
import { OperationFailure } from '@/lib/executor/operation';
import { type FileMatches, type SearchQuery, searchText } from '@/lib/executor/search';
import { explained } from '@/server/executor/failures';
import { statFile } from '@/server/executor/files/load';
import { type Handler, handle } from '@/server/executor/handler';
import { withoutControls } from '@/server/executor/processes/plain-text';
import { DecodedCopies, doubtfulFiles } from '@/server/executor/search/decoded-copies';
import { extensionFilter, globFilter } from '@/server/executor/search/globs';
import { inSearchOrder, ripgrep } from '@/server/executor/search/ripgrep';
import { detectEncoding, utf8 } from '@/server/platform/encoding';

const LINE_FORMAT = ['--with-filename', '--no-heading', '--max-columns=500', '--max-columns-preview'];
const MAX_UNSORTED_HITS = 10_000;
const NAMED_FILES = 3;
/** Of git's index, for about 3,000 files. */
const SMALL_INDEX_BYTES = 300_000;

/** One line of ripgrep's output: after the path comes a count, or `NUMBER:match`, or `NUMBER-context`. */
interface Hit {
  path: string;
  rest: Buffer;
}

export const searchTextHandler: Handler = handle(searchText, async (query, { signal }) => {
  if (query.pattern.includes('\0')) throw new OperationFailure('invalid', 'Write a NUL character as \\x00.');
  const isFolder = await explained(query.path, () => statSync(query.path).isDirectory());
  if (!isFolder) statFile(query.path);

  const isWanted = pathFilter(query);
  const scope = [
    ...(isSmallTree(query.path) ? ['--threads=1'] : []),
    ...(query.type ? [`--type=${query.type}`] : extensionFilter(query.globs)),
    '--',
    query.path,
  ];
  // A file that was asked for by name is searched even if it has a stray NUL.
  const search = [...argumentsFor(query), ...(isFolder ? [] : ['--text']), ...scope];
  const [found, doubtful] = await Promise.all([
    collect(search, isWanted, MAX_UNSORTED_HITS, signal),
    doubtfulFiles(query.pattern, scope, signal),
  ]);

  const end = query.offset + query.limit;
  const copies = new DecodedCopies();
  try {
    await copies.add(doubtful.filter(isWanted), signal);
    const { folder, originals, leftOut } = copies;
    const decoded = folder
      ? await collect(
          ['--sort=path', '--text', '--no-ignore', ...argumentsFor(query), '--', folder],
          () => true,
          end + 1,
          signal,
        )
      : [];
    const copied = new Set(originals.values());
    const isOwn = (path: string): boolean => isWanted(path) && !copied.has(path);
    // Pages need a fixed order, but a sorting ripgrep uses one thread. Only a flood, which it can stop early, needs that.
    const plain =
      found.length < MAX_UNSORTED_HITS
        ? found.filter(({ path }) => !copied.has(path))
        : await collect(['--sort=path', ...search], isOwn, end + 1, signal);
    const hits = [
      ...plain,
      ...decoded.map(({ path, rest }) => ({ path: originals.get(path) ?? path, rest })),
    ].sort((a, b) => inSearchOrder(a.path, b.path));
    return {
      files: byFile(hits.slice(query.offset, end), query),
      more: hits.length > end,
      leftOut: { total: leftOut.length, paths: leftOut.slice(0, NAMED_FILES) },
    };
  } finally {
    copies.remove();
  }
});

/** There, ripgrep's threads take longer to start and to agree on the end than they save. */
function isSmallTree(path: string): boolean {
  try {
    return statSync(`${path}/.git/index`).size < SMALL_INDEX_BYTES;
  } catch {
    return false;
  }
}

async function collect(
  args: string[],
  isWanted: (path: string) => boolean,
  count: number,
  signal: AbortSignal,
): Promise<Hit[]> {
  const hits: Hit[] = [];
  const searched = args.at(-1) ?? '';
  const onRecord = (record: Buffer): boolean => {
    const end = record.indexOf(0);
    const path = record.toString('utf8', 0, Math.max(0, end));
    if (!path.startsWith(searched) || !isWanted(path)) return true;
    return hits.push({ path, rest: record.subarray(end + 1) }) < count;
  };
  await ripgrep({ args, separator: '\n', signal, onRecord });
  return hits;
}

function argumentsFor(query: SearchQuery): string[] {
  const output = {
    content: ['--line-number', `--before-context=${query.before}`, `--after-context=${query.after}`],
    count: ['--count'],
    files_with_matches: ['--count', '--max-count=1'],
  }[query.mode];
  const pattern = withAnyLineBreak(query.pattern);
  return [
    ...LINE_FORMAT,
    ...output,
    ...(query.ignoreCase ? ['--ignore-case'] : []),
    ...(query.multiline ? ['--multiline-dotall'] : []),
    ...(query.multiline || pattern !== query.pattern ? ['--multiline'] : []),
    ...(query.onlyMatching && query.mode === 'content' ? ['--only-matching'] : []),
    // Falls back on PCRE2 for look-around and back-references.
    '--engine=auto',
    '--crlf',
    '--regexp',
    pattern,
  ];
}

/** A model sees only LF, so a line break in its pattern must match CRLF too. Classes are left as they are. */
function withAnyLineBreak(pattern: string): string {
  return pattern.replace(/\[(\\.|[^\]\\])*\]|\\.|\n/gs, (token) =>
    token === '\\n' || token === '\n' ? '(?:\\r?\\n)' : token,
  );
}

/** A file's lines arrive together, so the last answer usually holds. */
function pathFilter({ globs, globBase, hidden, path: searched }: SearchQuery): (path: string) => boolean {
  if (globs.length === 0 && hidden.patterns.length === 0) return () => true;
  const isMatch = globFilter(globs);
  let last = { path: '', wanted: false };
  return (path) => {
    if (path !== last.path) {
      last = {
        path,
        wanted:
          !isHidden(path, hidden) &&
          isMatch([relative(searched, path) || basename(path), relative(globBase, path)]),
      };
    }
    return last.wanted;
  };
}

function byFile(hits: Hit[], { mode }: SearchQuery): FileMatches[] {
  if (mode !== 'content')
    return hits.map(({ path, rest }) => ({ path, count: Number(rest.toString()), lines: [] }));

  const records = new Map<string, Buffer[]>();
  for (const { path, rest } of hits) records.set(path, [...(records.get(path) ?? []), rest]);
  const files: FileMatches[] = [];
  for (const [path, rests] of records) {
    const codec = detectEncoding(Buffer.concat(rests)) ?? utf8;
    const lines = rests.map((rest) => {
      const [, number, sign, text = ''] = /^(\d+)([:-])(.*?)\r?$/s.exec(codec.decode(rest)) ?? [];
      return { number: Number(number ?? 0), text: withoutControls(text), isMatch: sign === ':' };
    });
    files.push({ path, count: lines.filter((line) => line.isMatch).length, lines });
  }
  return files;
}
