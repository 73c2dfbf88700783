import { cutLine } from '@/lib/text/cut';
import type { Reminder } from '@/server/agent/agent';
import { stillTold, systemReminder } from '@/server/agent/reminders';
import type { Core } from '@/server/feature';
import type { Contribution } from '@/server/session/contribution';
import type { AgentPlace, Extension } from '@/server/session/extension';
import type { Session } from '@/server/session/session';
import type { Sessions } from '@/server/session/sessions';
import type { LoggedJob } from './job-log';
import { backgroundBash, jobTools } from './job-tools';
import { sessionIdsWithJobs } from './queries';
import { SessionJobs } from './session-jobs';

const REMINDER = 'job';
const RUNNING = 'running-jobs';

/** Background work, for every session. */
export class Jobs implements Extension {
  readonly name = 'background-jobs';
  readonly stage = 'tools';
  readonly tools = ['BashOutput', 'KillShell'];
  readonly #bySession = new WeakMap<Session, SessionJobs>();

  constructor(private readonly services: Pick<Core, 'database' | 'sandboxes'>) {}

  of(session: Session): SessionJobs {
    const jobs = this.#bySession.get(session) ?? new SessionJobs(session, this.services);
    this.#bySession.set(session, jobs);
    return jobs;
  }

  attach(session: Session): () => void {
    const jobs = this.of(session);
    return () => jobs.close();
  }

  contribute({ session, agentId }: AgentPlace): Contribution {
    const jobs = this.of(session);
    const tools = jobTools(jobs);
    return {
      tools: () => tools,
      replacements: [backgroundBash(jobs)],
      essential: () => runningFor(jobs, agentId).length > 0,
      reminders: [endedJobs(jobs, agentId), runningJobs(jobs, agentId)],
      // Nobody would be left to hear of them.
      dismiss: () => jobs.stopAllOf(agentId),
      receive(receipt) {
        const { message } = receipt;
        if (message.source !== 'job') return receipt;
        const { text } = systemReminder(REMINDER, message.text);
        return { ...receipt, message: { ...message, content: [{ type: 'text', text }] } };
      },
    };
  }

  /** Follows the jobs that the last server left running. */
  resume(sessions: Sessions): void {
    for (const id of sessionIdsWithJobs(this.services.database)) this.of(sessions.get(id)).unmarkIfIdle();
  }
}

function runningFor(jobs: SessionJobs, agentId: string): LoggedJob[] {
  return [...jobs.all.values()].filter(({ started, ended }) => !ended && started.agentId === agentId);
}

/** Restates the jobs whose start a summary or /clear has taken out of the history. */
function runningJobs(jobs: SessionJobs, agentId: string): Reminder {
  return (state) => {
    const { replaced } = state.compaction;
    if (!replaced || stillTold(state, RUNNING)) return undefined;
    const lines = runningFor(jobs, agentId)
      .filter(({ started }) => started.seq < replaced.seq)
      .map(({ started }) => `- Job ${started.jobId}: ${cutLine(started.command, 200)}`);
    const text = `These background jobs of yours still run. You will be told when each ends.\n\n${lines.join('\n')}`;
    return lines.length > 0 ? { kind: RUNNING, text } : undefined;
  };
}

function endedJobs(jobs: SessionJobs, agentId: string): Reminder {
  return ({ reminders, rewoundAt }) => {
    const told = Math.max(reminders.get(REMINDER)?.seq ?? 0, rewoundAt);
    return [...jobs.all.values()].flatMap(({ ended }) =>
      ended?.notice && ended.agentId === agentId && ended.seq > told
        ? [{ kind: REMINDER, text: ended.notice }]
        : [],
    );
  };
}
