import { z } from 'zod';
import { interruptCell, MAX_CELL_IMAGES, runCell } from '@/lib/executor/kernel';
import type { InputBlock } from '@/lib/protocol/content';
import { messageOf } from '@/lib/protocol/errors';
import { MAIN_AGENT } from '@/lib/protocol/events';
import { toModelImage } from '@/server/tools/image';
import { lenientObject } from '@/server/tools/lenient';
import { runStoppable, timeoutField, timeoutOf } from '@/server/tools/stoppable';
import { defineTool } from '@/server/tools/tool';
import { withNotes } from '@/server/tools/wording';

/** Subagents come and go, and each has a kernel of its own. */
const SUBAGENT_IDLE_MS = 10 * 60_000;

export const executeCode = defineTool({
  name: 'ExecuteCode',
  description:
    'Runs Python in a Jupyter kernel in the sandbox. Variables and imports last from call to call, so use ' +
    'it to explore data step by step; run scripts and tests with Bash. ' +
    'You get what is printed, the value of the last expression, and plots as images. ' +
    '`%pip install NAME` adds a package. A timeout interrupts the code and keeps the variables.',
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
      outcome === 'interrupted' && 'The code was interrupted. The kernel keeps its variables.',
      death !== undefined &&
        `The kernel ${death}. Its variables are lost, and the next call starts a new one.`,
      newKernel && outcome !== 'died' && 'This ran in a new kernel, with no variables from earlier calls.',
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
