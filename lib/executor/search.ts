import { z } from 'zod';
import { hiddenFiles } from './hidden';
import { operation } from './operation';

/** Files under `folder` whose path from there matches the pattern, sorted. Paths are absolute. */
export const findFiles = operation({
  name: 'find-files',
  effect: 'none',
  input: z.object({ folder: z.string(), pattern: z.string(), limit: z.number(), hidden: hiddenFiles }),
  output: z.object({ paths: z.array(z.string()), total: z.number() }),
});

export const searchMode = z.enum(['content', 'files_with_matches', 'count']);

const searchQuery = z.object({
  path: z.string(),
  pattern: z.string(),
  mode: searchMode,
  globs: z.array(z.string()).describe('Without a slash, one matches a name at any depth. `!` excludes.'),
  globBase: z.string().describe('A glob may start from here, as well as from `path`'),
  type: z.string().optional(),
  ignoreCase: z.boolean(),
  multiline: z.boolean(),
  onlyMatching: z.boolean(),
  before: z.number(),
  after: z.number(),
  hidden: hiddenFiles,
  offset: z.number(),
  limit: z.number().describe('Lines in `content` mode, else files'),
});
export type SearchQuery = z.infer<typeof searchQuery>;

const fileMatches = z.object({
  path: z.string(),
  count: z.number().describe('Matching lines'),
  lines: z.array(z.object({ number: z.number(), text: z.string(), isMatch: z.boolean() })),
});
export type FileMatches = z.infer<typeof fileMatches>;

/** One page of a ripgrep search, sorted by path. */
export const searchText = operation({
  name: 'search-text',
  effect: 'none',
  input: searchQuery,
  output: z.object({
    files: z.array(fileMatches),
    more: z.boolean(),
    leftOut: z
      .object({ total: z.number(), paths: z.array(z.string()) })
      .describe('Files whose text was not searched, and the first few of them'),
  }),
});
