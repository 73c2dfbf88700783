import { z } from 'zod';
import { lenientObject } from './lenient';
import { defineTool } from './tool';

export const compact = defineTool({
  name: 'Compact',
  description:
    'Replace the conversation with a summary. This happens by itself when your context fills; call it sooner only between large, unrelated pieces of work. `focus` says what to keep.',
  input: lenientObject({ focus: z.string().max(10_000).optional() }),
  readOnly: false,
  suits: ['research', 'review'],
  touches: () => ({ reaches: 'session' }),
  run: async ({ focus }) => ({
    content: 'The conversation is summarised next.',
    events: [{ type: 'summary.requested', trigger: 'agent', focus }],
  }),
});
