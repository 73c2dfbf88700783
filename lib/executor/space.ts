import { z } from 'zod';
import { operation } from './operation';

/** The disk space of the workspace and the home folder, without Berth's own files, which have their own limits. */
export const measureSpace = operation({
  name: 'measure-space',
  effect: 'none',
  input: z.object({
    afterGrowthOf: z.number().optional().describe('Wait until they may have grown by this many bytes'),
  }),
  output: z.object({ bytes: z.number().nonnegative() }),
});
