import { z } from 'zod';
import { type FileMatches, searchMode, type SearchQuery, searchText } from '@/lib/executor/search';
import { advised } from './advice';
import { lenientObject } from './lenient';
import { defineTool, type ToolContext } from './tool';
import { countThatFit, plural, shortPath, withNotes } from './wording';

const DEFAULT_LIMIT = 200;
const MAX_LIMIT = 2000;
const MAX_CONTEXT_LINES = 200;

/** ripgrep's names for types that models tend to call by their extension. */
const TYPE_NAMES: Record<string, string> = {
  tsx: 'ts',
  jsx: 'js',
  javascript: 'js',
  rs: 'rust',
  rb: 'ruby',
  yml: 'yaml',
};

const amount = z.int().min(0).optional();
const flag = z.boolean().optional();
const input = lenientObject({
  pattern: z.string(),
  path: z.string().optional().describe('File or folder. Default: the working directory'),
  glob: z.string().optional().describe('Such as `*.{ts,tsx}` or `!*.test.ts`'),
  type: z.string().optional().describe('Such as js, py, rust'),
  output_mode: searchMode.optional(),
  '-A': amount.describe('Lines after'),
  '-B': amount.describe('Lines before'),
  '-C': amount.describe('Lines around'),
  context: amount.describe('Same as -C'),
  '-n': flag.describe('Line numbers. Default: true'),
  '-i': flag.describe('Ignore case'),
  '-o': flag.describe('Only the matching part'),
  multiline: flag.describe('A match, and `.`, may span lines'),
  head_limit: amount.describe(`Most lines or files. Default: ${DEFAULT_LIMIT}`),
  offset: amount.describe('How many to skip'),
});
type Input = z.infer<typeof input>;

export const grep = defineTool({
  name: 'Grep',
  description:
    'Search file contents with a ripgrep regular expression; escape literal `( ) [ ] { } .`. ' +
    'Skips `.git`, links, binary and git-ignored files; give an ignored folder as path to search it. ' +
    'By default it lists the files that match. Set output_mode to `content` for the lines themselves.',
  input,
  readOnly: true,
  suits: ['research', 'review'],
  short: {
    description: 'Search for text inside files.',
    fields: {
      pattern: 'A regular expression',
      path: 'File or folder to search. Leave out to search everywhere',
      output_mode: 'Use content to see the matching lines',
    },
  },
  touches: ({ path = '.' }) => ({ reads: path }),
  async run(call, context) {
    const { sandbox, cwd, small, signal } = context;
    const query = toQuery(call, context);
    const { files, more, leftOut } = await advised(sandbox.call(searchText, query, { signal }), {
      not_found: `Relative paths start from ${cwd}. ${small ? 'Glob finds files by name' : 'A pattern for file names goes in glob'}.`,
      invalid: '\nNothing was searched. Correct the call and try again.',
    });

    const rows = files.flatMap((file) => rowsOf(file, shortPath(file.path, cwd), query, call['-n'] ?? true));
    const texts = rows.map(({ text }) => text);
    const shown = rows.slice(0, countThatFit(texts, context));
    const goOn = small ? '' : `, or go on with offset ${query.offset + shown.length}`;
    const truncated = more || shown.length < rows.length;
    const unsearched = leftOut.paths.map((path) => shortPath(path, cwd));
    return {
      content: withNotes(
        shown.map(({ text }) => text).join('\n') || nothingFound(query),
        truncated && `There is more. Narrow the search${goOn}.`,
        Boolean(context.unapproved?.length) &&
          'Files that need approval to be read were left out. To search one, give its own path.',
        leftOut.total > 0 &&
          `Not searched as text, being PDFs or too much to decode: ${plural(leftOut.total, 'file')} (${unsearched.join(', ')}). Read shows them.`,
      ),
      details: {
        kind: 'matches',
        count: shown.reduce((sum, { matches }) => sum + matches, 0),
        truncated,
        base: cwd,
      },
    };
  },
});

function toQuery(call: Input, { path, cwd, hidden, unapproved = [] }: ToolContext): SearchQuery {
  const around = call['-C'] ?? call.context ?? 0;
  const before = Math.min(call['-B'] ?? around, MAX_CONTEXT_LINES);
  const after = Math.min(call['-A'] ?? around, MAX_CONTEXT_LINES);
  const wantsLines = before + after > 0 || call['-n'] || call['-o'];
  const type = call.type?.toLowerCase();
  return {
    path,
    pattern: call.pattern,
    mode: call.output_mode ?? (wantsLines ? 'content' : 'files_with_matches'),
    // Several may come in one string. A comma inside braces, or a space inside a name, divides nothing.
    globs: (call.glob?.split(/\s*,\s*(?![^{]*\})|\s+(?=[*!])/) ?? [])
      .filter(Boolean)
      .map((glob) => shortPath(glob, cwd)),
    globBase: cwd,
    type: type && Object.hasOwn(TYPE_NAMES, type) ? TYPE_NAMES[type] : type,
    ignoreCase: call['-i'] ?? false,
    multiline: call.multiline ?? false,
    onlyMatching: call['-o'] ?? false,
    before,
    after,
    hidden: { ...hidden, patterns: [...hidden.patterns, ...unapproved] },
    offset: call.offset ?? 0,
    limit: Math.min((call.head_limit ?? DEFAULT_LIMIT) || MAX_LIMIT, MAX_LIMIT),
  };
}

/** One row for each thing that `offset` counts. A file's name is given once, above its lines. */
function rowsOf(
  file: FileMatches,
  name: string,
  query: SearchQuery,
  numbered: boolean,
): { text: string; matches: number }[] {
  if (query.mode === 'files_with_matches') return [{ text: name, matches: 1 }];
  if (query.mode === 'count') return [{ text: `${name}:${file.count}`, matches: file.count }];
  return file.lines.map(({ number, text, isMatch }, index) => {
    const previous = file.lines[index - 1];
    const gap = previous && query.before + query.after > 0 && number > previous.number + 1 ? '--\n' : '';
    const prefix = numbered ? `${number}${isMatch ? ':' : '-'}` : '  ';
    return { text: (previous ? gap : `${name}\n`) + prefix + text, matches: Number(isMatch) };
  });
}

function nothingFound({ path, offset, globs, type }: SearchQuery): string {
  if (offset > 0) return `No matches past offset ${offset}.`;
  const filtered =
    globs.length > 0 || type ? `, among the files that the ${type ? 'type' : 'glob'} allows` : '';
  return `No matches in ${path}${filtered}. Links, binary and git-ignored files in a folder are left out.`;
}
