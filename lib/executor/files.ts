import { z } from 'zod';
import { folderListing } from '@/lib/protocol/files';
import { operation } from './operation';

/** As an expected hash: the file must exist, whatever it holds. */
export const ANY_HASH = '*';

/** Follows symlinks as far as each path exists. */
export const resolvePaths = operation({
  name: 'resolve-paths',
  effect: 'none',
  input: z.object({ paths: z.array(z.string()) }),
  output: z.object({ paths: z.array(z.string()) }),
});

/** The same, where a name that is missing stands for the one in its folder that looks like it. */
export const findPaths = operation({
  name: 'find-paths',
  effect: 'none',
  input: z.object({ paths: z.array(z.string()) }),
  output: z.object({
    found: z.array(
      z.object({
        written: z.string().describe('With its names as the disk spells them'),
        resolved: z.string(),
        missing: z.number().describe('How many of its last names do not exist'),
      }),
    ),
  }),
});

/** Sends the file as bytes, unless its hash is among `knownHashes`. */
export const readFile = operation({
  name: 'read-file',
  effect: 'none',
  input: z.object({ path: z.string(), maxBytes: z.number(), knownHashes: z.array(z.string()).optional() }),
  output: z.object({ hash: z.string() }),
});

/** Writes the call's body and makes parent folders. `expectedHash` is null for a file that must be new. */
export const writeFile = operation({
  name: 'write-file',
  effect: 'writes',
  input: z.object({ path: z.string(), expectedHash: z.string().nullable().optional() }),
  output: z.object({ hash: z.string(), created: z.boolean() }),
});

export const listFolder = operation({
  name: 'list-folder',
  effect: 'none',
  input: z.object({ path: z.string(), limit: z.number() }),
  output: folderListing,
});

/** Makes parent folders too. */
export const makeFolder = operation({
  name: 'make-folder',
  effect: 'writes',
  input: z.object({ path: z.string() }),
  output: z.object({}),
});

/** Removes a file, a link (not its target), or a folder with all that it holds. */
export const removePath = operation({
  name: 'remove-path',
  effect: 'writes',
  input: z.object({ path: z.string(), expectedHash: z.string().optional() }),
  output: z.object({}),
});

/** Makes the target's parent folders, and never replaces anything. */
export const movePath = operation({
  name: 'move-path',
  effect: 'writes',
  input: z.object({ from: z.string(), to: z.string() }),
  output: z.object({}),
});
