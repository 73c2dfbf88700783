import { z } from 'zod';
import { foundText, textSearch } from '@/lib/protocol/text-search';
import { operation } from './operation';

/** A person's search of the workspace. Unlike the agent's, it says where in a line each match is. */
export const findText = operation({
  name: 'find-text',
  effect: 'none',
  input: textSearch.extend({ maxFileBytes: z.number() }),
  output: foundText,
});
