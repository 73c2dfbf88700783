import { z } from 'zod';
import { operation } from './operation';

/**
 * Reports changes directly inside each folder, in batches, until the call is cancelled. The first batch
 * is empty and says that the watches stand. A folder may be missing, or be deleted and made again.
 */
export const watchFolders = operation({
  name: 'watch-folders',
  effect: 'none',
  input: z.object({ folders: z.array(z.string()) }),
  progress: z.object({ paths: z.array(z.string()) }),
  output: z.object({}),
});
