import { z } from 'zod';
import type { JobCondition } from '@/lib/executor/jobs';
import { describeEnd } from '@/lib/protocol/jobs';
import { portNumber } from '@/lib/protocol/previews';
import { bash, bashFields, withFolder } from '@/server/tools/bash';
import { lenientObject } from '@/server/tools/lenient';
import { timeoutOf } from '@/server/tools/stoppable';
import { defineTool, type Tool, type ToolContext, ToolFailure } from '@/server/tools/tool';
import { withNotes } from '@/server/tools/wording';
import type { LoggedJob } from './job-log';
import type { SessionJobs } from './session-jobs';

const outputInput = lenientObject({
  id: z.string(),
  until_port: z
    .number()
    .refine((port) => portNumber.safeParse(port).success, 'A port is from 1 to 65535')
    .optional(),
  until_text: z.string().max(500).optional(),
  timeout: z.number().optional().describe('Milliseconds'),
});
const killInput = lenientObject({
  id: z.string(),
  restart: z.boolean().optional().describe('For a start command'),
});
const bashInput = lenientObject({ ...bashFields, run_in_background: z.boolean().optional() }, withFolder);

function stateOf({ started, ended }: LoggedJob): string {
  return `Job ${started.jobId} ${ended ? describeEnd(ended) : 'is running'}.`;
}

/** Bash with `run_in_background`. */
export function backgroundBash(jobs: SessionJobs): Tool {
  return defineTool<z.output<typeof bashInput>>({
    ...bash,
    input: bashInput,
    async run({ run_in_background, ...input }, context) {
      if (!run_in_background) {
        const result = await bash.run(input, context);
        return /\bsleep\s/.test(input.command) ? { ...result, polled: true } : result;
      }
      const jobId = await jobs.start({ command: input.command, description: input.description }, context);
      return {
        content: `Started job ${jobId}. You will be told when it ends, so do not poll or sleep: do other work, or end your turn.${context.small ? '' : ' To wait for a server, give BashOutput until_port or until_text.'}`,
        details: { kind: 'job', jobId },
      };
    },
  });
}

/** What BashOutput and KillShell act on. */
export interface Followed {
  running(): boolean;
  /** A sentence that names it. */
  state(): string;
  /** What it has printed since the last time. */
  read(): Promise<string>;
  /** False if it ends first. */
  until(condition: JobCondition, signal: AbortSignal): Promise<boolean>;
  stop(): Promise<void>;
  restart(signal: AbortSignal): Promise<void>;
}

/** An agent reaches its own jobs, and what `findOther` gives for any other id. */
export function jobTools(
  jobs: SessionJobs,
  findOther?: (id: string, signal: AbortSignal) => Promise<Followed | undefined>,
): Tool[] {
  async function find(id: string, { agentId, signal }: ToolContext): Promise<Followed> {
    const own = [...jobs.all.values()].filter(({ started }) => started.agentId === agentId);
    const job = own.find(({ started }) => started.jobId === id);
    const found = job ? followed(jobs, job) : await findOther?.(id, signal);
    if (found) return found;
    throw new ToolFailure([`You have no job ${id}.`, ...own.slice(-10).map(stateOf)].join(' '));
  }

  return [
    defineTool({
      name: 'BashOutput',
      description:
        'Get what a background job has printed since you last asked, and whether it still runs. It can first wait until a port listens, or the new output has a text.',
      input: outputInput,
      suits: ['research'],
      readOnly: true,
      touches: () => ({ reaches: 'session' }),
      async run({ id, until_port: port, until_text: text, timeout }, context) {
        const job = await find(id, context);
        const waits = port !== undefined || text !== undefined;
        const wait = waits
          ? await waitFor(job, { port, text }, timeoutOf(timeout), context.signal)
          : undefined;
        const output = (await job.read()).trimEnd();
        const content = withNotes(output, output === '' && 'No new output.', wait?.note, job.state());
        return {
          content,
          ...(wait?.met === false && { isError: true }),
          ...(job.running() && { polled: true }),
        };
      },
    }),
    defineTool({
      name: 'KillShell',
      description: 'Stop a background job and all its processes.',
      input: killInput,
      suits: ['research'],
      readOnly: false,
      // A restart runs the workspace's code.
      touches: ({ restart }) => ({ reaches: restart ? 'sandbox' : 'session' }),
      async run({ id, restart }, context) {
        const job = await find(id, context);
        await (restart ? job.restart(context.signal) : job.stop());
        return { content: withNotes((await job.read()).trimEnd(), job.state()) };
      },
    }),
  ];
}

function followed(jobs: SessionJobs, job: LoggedJob): Followed {
  return {
    running: () => !job.ended,
    state: () => stateOf(job),
    read: () => jobs.read(job, true),
    until: (condition, signal) => jobs.until(job, condition, signal),
    stop: () => jobs.stop(job, 'agent'),
    restart() {
      throw new ToolFailure(
        'Only a start command can be restarted. Stop this job, and run it again with Bash.',
      );
    },
  };
}

async function waitFor(
  job: Followed,
  { port, text }: JobCondition,
  timeoutMs: number,
  stop: AbortSignal,
): Promise<{ met: boolean; note: string }> {
  const parts = [port && `port ${port} to listen`, text && `the text ${JSON.stringify(text)}`];
  const wanted = parts.filter(Boolean).join(' and ');
  const limit = AbortSignal.timeout(timeoutMs);
  try {
    const met = await job.until({ port, text }, AbortSignal.any([stop, limit]));
    return {
      met,
      note: met ? `The wait for ${wanted} is over.` : `It ended before the wait for ${wanted} did.`,
    };
  } catch (error) {
    if (!limit.aborted) throw error;
    return { met: false, note: `Gave up waiting for ${wanted} after ${timeoutMs} ms.` };
  }
}
