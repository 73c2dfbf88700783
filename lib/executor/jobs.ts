// Commands in the background. They belong to the executor, so they outlive a call and the server.
import { z } from 'zod';
import { portNumber } from '@/lib/protocol/previews';
import { startCommand } from '@/lib/protocol/start';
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
    start: startCommand.optional().describe('The start command that it is a run of'),
  }),
  output: z.object({}),
});

/** The latest job of each start command, so that a new server finds what the last one started. */
export const listStarted = operation({
  name: 'list-started',
  effect: 'none',
  input: z.object({}),
  output: z.object({ jobs: z.array(named.extend({ start: startCommand, running: z.boolean() })).max(100) }),
});

const jobCondition = z.object({
  port: portNumber.optional().describe('Something listens on it'),
  text: z.string().optional().describe('It is in the unread output, in any case'),
});
export type JobCondition = z.infer<typeof jobCondition>;

/** Answers when all of the condition holds, or the job has ended without that. */
export const watchJob = operation({
  name: 'watch-job',
  effect: 'none',
  input: named.extend(jobCondition.shape),
  output: z.object({ met: z.boolean() }),
});

/** `program` is empty for a process that the sandbox cannot see, as a service's is. */
export const findListener = operation({
  name: 'find-listener',
  effect: 'none',
  input: z.object({ port: portNumber }),
  output: z.object({ listener: z.object({ program: z.string().max(100), berth: z.boolean() }).optional() }),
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
