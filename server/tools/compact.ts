import { z } from 'zod';
import { prompt } from '@/server/platform/prompts';
import { lenientObject } from './lenient';
import { defineTool } from './tool';

export const compact = defineTool({
  name: 'Compact',
  description: prompt('tools/compact'),
  input: lenientObject({ focus: z.string().max(10_000).optional() }),
  readOnly: false,
  touches: () => ({ reaches: 'session' }),
  run: async ({ focus }) => ({
    content: 'The conversation is summarised next.',
    events: [{ type: 'summary.requested', trigger: 'agent', focus }],
  }),
});
