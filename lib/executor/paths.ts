import { z } from 'zod';
import { pathMatches } from '@/lib/protocol/files';
import { operation } from './operation';

/** The workspace's files and folders that best fit what a person typed. Ignored files are left out. */
export const matchPaths = operation({
  name: 'match-paths',
  effect: 'none',
  input: z.object({ query: z.string(), limit: z.number() }),
  output: pathMatches,
});

/** What each path leads to, or null. */
export const pathKinds = operation({
  name: 'path-kinds',
  effect: 'none',
  input: z.object({ paths: z.array(z.string()) }),
  output: z.object({ kinds: z.array(z.enum(['file', 'folder', 'broken link']).nullable()) }),
});
