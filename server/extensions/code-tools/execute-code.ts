import { z } from 'zod';
import { interruptCell, MAX_CELL_IMAGES, runCell } from '@/lib/executor/kernel';
import type { InputBlock } from '@/lib/protocol/content';
import { messageOf } from '@/lib/protocol/errors';
import { MAIN_AGENT } from '@/lib/protocol/events';
import { prompt } from '@/server/platform/prompts';
import { toModelImage } from '@/server/tools/image';
import { lenientObject } from '@/server/tools/lenient';
import { runStoppable, timeoutField, timeoutOf } from '@/server/tools/stoppable';
import { defineTool } from '@/server/tools/tool';
import { withNotes } from '@/server/tools/wording';

/** Subagents come and go, and each has a kernel of its own. */
const SUBAGENT_IDLE_MS = 10 * 60_000;

export const executeCode = defineTool({
  name: 'ExecuteCode',
  description: prompt('tools/execute-code'),
  input: lenientObject({ code: z.string().min(1), timeout: timeoutField }),
  readOnly: false,
  touches: () => ({ reaches: 'sandbox' }),
  async run({ code, timeout }, context) {
    const timeoutMs = timeoutOf(timeout);
    const idleMs = context.agentId === MAIN_AGENT ? undefined : SUBAGENT_IDLE_MS;
    const images: string[] = [];
    const { result, durationMs, expired, notes } = await runStoppable(context, timeoutMs, {
      stop: interruptCell,
      run: ({ id, executor, env }, { signal, started }) =>
        executor.call(
          runCell,
          { id, kernel: context.agentId, code, root: context.root, env, idleMs },
          {
            signal,
            onProgress(update) {
              if (update.kind === 'started') started();
              else if (update.kind === 'text') context.show(update.text);
              else if (images.length < MAX_CELL_IMAGES) images.push(update.base64);
            },
          },
        ),
    });

    const { outcome, output, newKernel, death } = result;
    const timedOut = expired && (outcome === 'interrupted' || outcome === 'died');
    const text = withNotes(
      output.trimEnd(),
      outcome === 'finished' && output.trim() === '' && 'No output.',
      timedOut && `Timed out after ${timeoutMs} ms.`,
      outcome === 'interrupted' && prompt('code-tools/interrupted'),
      death !== undefined && prompt('code-tools/died', { death }),
      newKernel && outcome !== 'died' && prompt('code-tools/new-kernel'),
      ...notes,
    );
    const content: InputBlock[] = [{ type: 'text', text }];
    for (const [index, base64] of images.entries()) content.push(await blockOf(base64, index + 1));
    return {
      content,
      isError: outcome !== 'finished',
      details: { kind: 'cell', outcome, durationMs, timedOut },
    };
  },
});

function blockOf(base64: string, number: number): Promise<InputBlock> {
  return toModelImage(Buffer.from(base64, 'base64'), `Image ${number}`).then(
    ({ block }) => block,
    (error: unknown) => ({ type: 'text', text: `\n[${messageOf(error)}]` }),
  );
}
