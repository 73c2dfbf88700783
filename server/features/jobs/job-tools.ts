import { z } from 'zod';
import { describeEnd } from '@/lib/protocol/jobs';
import { bash, bashFields, withFolder } from '@/server/tools/bash';
import { lenientObject } from '@/server/tools/lenient';
import { defineTool, type Tool, ToolFailure } from '@/server/tools/tool';
import { withNotes } from '@/server/tools/wording';
import type { LoggedJob } from './job-log';
import type { SessionJobs } from './session-jobs';

const named = lenientObject({ id: z.string() });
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
        content: `Started job ${jobId}. You will be told when it ends, so do not poll or sleep: do other work, or end your turn.`,
        details: { kind: 'job', jobId },
      };
    },
  });
}

/** An agent reaches only its own jobs. */
export function jobTools(jobs: SessionJobs): Tool[] {
  function ownJob(id: string, agentId: string): LoggedJob {
    const own = [...jobs.all.values()].filter(({ started }) => started.agentId === agentId);
    const job = own.find(({ started }) => started.jobId === id);
    if (job) return job;
    throw new ToolFailure([`You have no job ${id}.`, ...own.slice(-10).map(stateOf)].join(' '));
  }

  return [
    defineTool({
      name: 'BashOutput',
      description: 'Get what a background job has printed since you last asked, and whether it still runs.',
      input: named,
      readOnly: true,
      touches: () => ({ reaches: 'session' }),
      async run({ id }, { agentId }) {
        const job = ownJob(id, agentId);
        const output = (await jobs.read(job, true)).trimEnd();
        const content = withNotes(output, output === '' && 'No new output.', stateOf(job));
        return job.ended ? { content } : { content, polled: true };
      },
    }),
    defineTool({
      name: 'KillShell',
      description: 'Stop a background job and all its processes.',
      input: named,
      readOnly: false,
      touches: () => ({ reaches: 'session' }),
      async run({ id }, { agentId }) {
        const job = ownJob(id, agentId);
        await jobs.stop(job, 'agent');
        return { content: withNotes((await jobs.read(job, true)).trimEnd(), stateOf(job)) };
      },
    }),
  ];
}
