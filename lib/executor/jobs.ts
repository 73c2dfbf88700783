// Commands in the background. They belong to the executor, so they outlive a call and the server.
import { z } from 'zod';
import { operation } from './operation';

/** The most that `readJob` and `awaitJob` give of a job's output. */
export const JOB_TAIL_CHARS = 20_000;

const named = z.object({ id: z.string() });
const tail = z.string().max(2 * JOB_TAIL_CHARS);

export const startJob = operation({
  name: 'start-job',
  effect: 'runs',
  input: named.extend({
    command: z.string(),
    cwd: z.string(),
    env: z.record(z.string(), z.string()).optional(),
  }),
  output: z.object({}),
});

/** `unread` gives what no earlier such call gave, and otherwise it is the end of all the output. */
export const readJob = operation({
  name: 'read-job',
  effect: 'none',
  input: named.extend({ unread: z.boolean() }),
  output: z.object({ output: tail }),
});

/** Answers when the job has ended. Cancelling the call leaves the job running. */
export const awaitJob = operation({
  name: 'await-job',
  effect: 'none',
  input: named,
  output: z.object({ stopped: z.boolean(), exitCode: z.number().int().nullable(), output: tail }),
});

export const stopJob = operation({ name: 'stop-job', effect: 'none', input: named, output: z.object({}) });
