import { z } from 'zod';
import { operation } from './operation';

/** The reply's bytes are the workspace and the home folder, as tar archives end to end. It writes nothing. */
export const packFiles = operation({
  name: 'pack-files',
  effect: 'none',
  input: z.object({}),
  output: z.object({ warnings: z.string().max(5000).describe('About files that could not be read') }),
});

/** Takes what `packFiles` gave as its body, in place of a workspace that nobody has worked in. */
export const unpackFiles = operation({
  name: 'unpack-files',
  effect: 'writes',
  input: z.object({}),
  output: z.object({}),
});
