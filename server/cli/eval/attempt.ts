// One task in a session of its own: its files, the agent's turn within the limits, and then the tests.
import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { ApprovalAnswer } from '@/lib/protocol/approvals';
import { isToolCall, NO_USAGE, type Usage, usage } from '@/lib/protocol/content';
import { messageOf } from '@/lib/protocol/errors';
import { type EventOf, MAIN_AGENT, type SessionEvent, sessionEvent } from '@/lib/protocol/events';
import { isFlawed } from '@/server/agent/stop-reasons';
import { Progress } from '@/server/cli/client/progress';
import { follow, patiently, request, type Server } from '@/server/cli/client/requests';
import { Failure } from '@/server/cli/exit';
import { tell } from '@/server/cli/terminal';
import { fillWorkspace, runScript } from './scripts';
import { entriesOf, type Task, TEST_SCRIPT, testsOf } from './tasks';

export const NOBODY_ANSWERS: ApprovalAnswer = {
  decision: 'deny',
  reason: 'Nobody is here to answer. Decide for yourself, and go on without it.',
};

/** Turns that end so are the model's own doing, and its work is judged as it stands. */
const GIVING_UP = ['repeating', 'unfinished_replies', 'refused', 'step_limit', 'stopped_by_hook'];
/** Faults that the next task would meet too. */
const LASTING =
  /^(no_(model_key|tool_calls)|model_(key_rejected|unreachable|not_found)|endpoint_\w+|(monthly|spend)_cap|window_too_small)$/;

export const gaveUp = ({ code }: { code: string }): boolean => isFlawed(code) || GIVING_UP.includes(code);

export interface Limits {
  steps: number;
  seconds: number;
  testSeconds: number;
}

export interface Setting {
  server: Server;
  projectId: string;
  endpointId: string;
  offline: boolean;
  limits: Limits;
  stop: AbortSignal;
}

export type Ending = 'finished' | 'gave_up' | 'step_limit' | 'time_limit';

export interface Result extends Usage {
  name: string;
  passed: boolean;
  /** Only the first two say anything about the model's skill. */
  status: 'passed' | 'failed' | 'fault' | 'not_run';
  ending?: Ending;
  fault?: { code: string; message: string; lasting: boolean };
  steps: number;
  /** Of the agent's turn. */
  seconds: number;
  transcript?: string;
  tests?: { exitCode: number | null; timedOut: boolean; output: string };
}

export const notRun = ({ name }: Task): Result => ({
  name,
  passed: false,
  status: 'not_run',
  steps: 0,
  seconds: 0,
  ...NO_USAGE,
});

class Fault extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

const withId = z.object({ id: z.string().regex(/^[\w-]+$/) });

export async function attempt(setting: Setting, task: Task): Promise<Result> {
  const { server, projectId, endpointId, offline } = setting;
  const body = { projectId, mode: 'sandbox', offline, model: { endpointId } };
  const result = notRun(task);
  try {
    const { id } = await patiently(server, () => request(server, 'POST', '/sessions', withId, { body }));
    await new Attempt(setting, task, id, result).run();
  } catch (error) {
    if (setting.stop.aborted) return result;
    const code = error instanceof Fault ? error.code : 'server';
    const lasting = error instanceof Failure || LASTING.test(code);
    return { ...result, status: 'fault', fault: { code, message: messageOf(error), lasting } };
  }
  return result;
}

class Attempt {
  readonly #link: string;
  readonly #openCalls = new Set<string>();
  #limitReached?: Ending;
  /** Why the model is being asked again, while it is. */
  #retrying?: string;

  constructor(
    private readonly setting: Setting,
    private readonly task: Task,
    private readonly id: string,
    /** Filled as the attempt goes, so that a fault keeps what was spent. */
    private readonly result: Result,
  ) {
    this.#link = `${setting.server.url}/sessions/${id}`;
  }

  async run(): Promise<void> {
    const { server, limits, stop } = this.setting;
    const { task, id, result } = this;
    try {
      await this.#ask('PATCH', '', { title: task.name.slice(-200) });
      await fillWorkspace(server, id, entriesOf(task.folder, 'workspace'), stop);
      result.transcript = this.#link;
      tell(`  ${this.#link}`);
      result.ending = await this.#playTurn();
      const script = { files: testsOf(task), path: TEST_SCRIPT, seconds: limits.testSeconds };
      result.tests = await runScript(server, id, script, stop);
      result.passed = result.tests.exitCode === 0;
      result.status = result.passed ? 'passed' : 'failed';
    } finally {
      await this.#putAway().catch((error: unknown) =>
        tell(`  The session could not be put away (${messageOf(error)}). Stop or delete it at ${this.#link}`),
      );
    }
  }

  /** An archived session keeps its transcript and its files, and has no sandbox. */
  async #putAway(): Promise<void> {
    const server = { ...this.setting.server, patienceMs: 0 };
    const path = `/sessions/${this.id}`;
    if (!this.result.transcript) {
      await request(server, 'DELETE', path, z.unknown());
      return;
    }
    const state = await request(server, 'POST', `${path}/interrupt`, z.object({ usage }));
    Object.assign(this.result, state.usage);
    await request(server, 'POST', `${path}/archive`, withId);
  }

  #ask(method: 'GET' | 'POST' | 'PATCH', path: string, body?: object): Promise<unknown> {
    const { server } = this.setting;
    return patiently(server, () =>
      request(server, method, `/sessions/${this.id}${path}`, z.unknown(), { body }),
    );
  }

  async #playTurn(): Promise<Ending> {
    const { server, limits, stop } = this.setting;
    const progress = new Progress(this.#link);
    const startedAt = Date.now();
    // The id makes a repeat harmless.
    await this.#ask('POST', '/messages', { text: this.task.instruction, id: randomUUID() });

    const over = new AbortController();
    const end = await new Promise<EventOf<'turn.ended' | 'command.answered'>>((resolve, reject) => {
      const interrupt = (limit?: Ending): void => {
        this.#limitReached ??= limit;
        this.#ask('POST', '/interrupt').catch(reject);
      };
      const timer = setTimeout(() => interrupt('time_limit'), limits.seconds * 1000);
      over.signal.addEventListener('abort', () => clearTimeout(timer));
      stop.addEventListener('abort', () => interrupt(), { signal: over.signal });
      if (stop.aborted) interrupt();

      follow(server, this.id, (frame) => {
        const event = sessionEvent.safeParse(frame).data;
        if (!event) return undefined;
        if (event.type === 'approval.requested') this.#answer(event).catch(reject);
        else if (!event.userId) for (const line of progress.take(event)) tell(`  ${line}`);
        if (this.#count(event) && !this.#limitReached) interrupt('step_limit');
        const isEnd = event.type === 'turn.ended' || event.type === 'command.answered';
        return isEnd && event.agentId === MAIN_AGENT ? event : undefined;
      }).then(resolve, reject);
    }).finally(() => {
      over.abort();
      this.result.seconds = Math.round((Date.now() - startedAt) / 100) / 10;
    });
    stop.throwIfAborted();
    return this.#endingOf(end);
  }

  /** Says whether the steps are used up. The calls of the last one may finish. */
  #count(event: SessionEvent): boolean {
    const { steps } = this.setting.limits;
    if (event.type === 'model.retrying') this.#retrying = event.reason;
    if (event.type === 'tool.finished')
      return this.#openCalls.delete(event.callId) && this.#openCalls.size === 0 && this.result.steps >= steps;
    if (event.type !== 'model.replied') return false;
    this.#retrying = undefined;
    for (const call of event.content.filter(isToolCall)) this.#openCalls.add(call.id);
    return ++this.result.steps > steps;
  }

  /** A plan is approved, since the agent could not work otherwise. All else that would wait is refused. */
  async #answer({ approvalId, request: asked }: EventOf<'approval.requested'>): Promise<void> {
    const { server } = this.setting;
    const answer = async (): Promise<unknown> => {
      if (asked.kind !== 'plan')
        return request(server, 'POST', `/approvals/${approvalId}`, z.unknown(), { body: NOBODY_ANSWERS });
      const { version } = z.object({ version: z.number() }).parse(await this.#ask('GET', '/plan'));
      return this.#ask('POST', '/plan/reviews', { version, decision: 'approve' });
    };
    await patiently(server, answer).catch(async (error: unknown) => {
      // It may have been withdrawn meanwhile.
      const state = z.object({ pending: z.array(withId) }).parse(await this.#ask('GET', ''));
      if (state.pending.some(({ id }) => id === approvalId)) throw new Fault('approval', messageOf(error));
    });
  }

  #endingOf(end: EventOf<'turn.ended' | 'command.answered'>): Ending {
    if (end.type === 'command.answered')
      throw new Fault('instruction', 'instruction.md was taken for a slash command. Start it with a word.');
    if (end.outcome === 'finished') return 'finished';
    if (end.error) {
      if (gaveUp(end.error)) return 'gave_up';
      throw new Fault(end.error.code, end.error.message);
    }
    if (!this.#limitReached) throw new Fault('stopped', 'Someone else stopped the turn.');
    if (this.#limitReached === 'time_limit' && (this.#retrying !== undefined || this.result.steps === 0)) {
      const why = this.#retrying ?? 'If it is only slow, raise --timeout.';
      throw new Fault('model_unavailable', `The time ran out while the model did not answer. ${why}`);
    }
    return this.#limitReached;
  }
}
