import { z } from 'zod';
import { language, problem } from '@/lib/protocol/diagnostics';
import { operation } from './operation';

export const MAX_FILE_PROBLEMS = 200;

const checkedFile = z.object({
  path: z.string(),
  hash: z.string(),
  problems: z.array(problem).max(MAX_FILE_PROBLEMS),
  total: z.number().int(),
});
export type CheckedFile = z.infer<typeof checkedFile>;

/** Asks a language's server about files as they are on disk now. It is started if need be. */
export const checkFiles = operation({
  name: 'check-files',
  effect: 'none',
  input: z.object({ root: z.string(), language, paths: z.array(z.string()), timeoutMs: z.number() }),
  output: z.object({
    files: z.array(checkedFile),
    unreadable: z.array(z.string()).describe('For each file that could not be read, why'),
  }),
});

/** The files that import these, which need not exist any more. Direct importers come first. */
export const findImporters = operation({
  name: 'find-importers',
  effect: 'none',
  input: z.object({ root: z.string(), language, paths: z.array(z.string()) }),
  output: z.object({ paths: z.array(z.string()) }),
});
