import type { z } from 'zod';
import type { Promised } from '@/server/agent/agent';
import { Refusal } from '@/server/platform/refusal';
import { type Tool, ToolFailure } from '@/server/tools/tool';

/** A tool that answers in text. What the board and the roster refuse, people get as errors and agents as failed calls. */
export function teamTool<Input>(
  name: string,
  description: string,
  input: z.ZodType<Input>,
  run: (input: Input) => Promised<string>,
): Tool<Input> {
  return {
    name,
    description,
    input,
    readOnly: false,
    touches: () => ({ reaches: 'session' }),
    async run(given) {
      try {
        return { content: await run(given) };
      } catch (error) {
        throw error instanceof Refusal ? new ToolFailure(error.message) : error;
      }
    },
  };
}
