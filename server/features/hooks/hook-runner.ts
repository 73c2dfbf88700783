import { eq, gt } from 'drizzle-orm';
import type { EventOf, EventPayload } from '@/lib/protocol/events';
import type { HookRun } from '@/lib/protocol/hooks';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { worktreeAround } from '@/lib/text/worktrees';
import type { AgentState } from '@/server/agent/state';
import type { Database } from '@/server/db/database';
import { lastSeqOfTypes, newestEvents } from '@/server/db/events';
import { withoutRewound } from '@/server/db/rewinds';
import { events } from '@/server/db/schema/sessions';
import { warnOnce } from '@/server/log/warn-once';
import { logger } from '@/server/platform/logger';
import type { Turn } from '@/server/session/contribution';
import type { AgentPlace } from '@/server/session/extension';
import { execute } from './execute';
import { type Hook, hooksFor, isGuard, nameOf, type Occasion } from './hook';
import { guardOutcomeOf, type Outcome, outcomeOf } from './outcome';
import type { RepositoryHooks } from './repository-hooks';
import { checkScripts } from './scripts';

const DELAY_SHOWN_MS = 1500;
const MAX_IN_BACKGROUND = 20;

export type Run = HookRun & Outcome;

/** What hooks get beyond what is common to all events. */
export interface Extras {
  input: Record<string, unknown>;
  env?: Record<string, string>;
}

export const toEvent = ({ result: _result, ...run }: Run): EventPayload => ({ type: 'hook.ran', ...run });

/** Runs one agent's hooks. What they did is read back from the log, so it outlasts a restart. */
export class HookRunner {
  readonly #projectId: string;
  readonly #inBackground = new Set<AbortController>();
  #watching = false;

  constructor(
    readonly place: AgentPlace,
    private readonly database: Database,
    private readonly repository: RepositoryHooks,
  ) {
    this.#projectId = place.session.row.projectId;
  }

  /** Those in force. People are told of what is not. */
  async hooks(): Promise<Hook[]> {
    const { hooks, warnings } = await this.repository.inForce(this.#projectId);
    this.warn(...warnings);
    return hooks;
  }

  async hooksFor(occasion: Occasion): Promise<Hook[]> {
    return hooksFor(await this.hooks(), occasion);
  }

  /** Runs them side by side, and gives what came of those that it waited for. The caller records that. */
  async run(hooks: Hook[], extras: Extras, { state, signal }: Turn, callId?: string): Promise<Run[]> {
    signal.throwIfAborted();
    const start = (hook: Hook, until: AbortSignal): Promise<Run> =>
      this.#runOne(hook, extras, { state, signal: until }, callId);
    for (const hook of hooks) if (hook.background) this.#detach(hook, (until) => start(hook, until));

    const unfinished = new Set(hooks.filter(({ background }) => !background));
    const delay = setTimeout(() => {
      const [hook] = unfinished;
      if (hook)
        this.record({ type: 'hook.delayed', event: hook.event, hook: nameOf(hook), status: hook.status });
    }, DELAY_SHOWN_MS);
    try {
      const runs = await Promise.all(
        [...unfinished].map((hook) => start(hook, signal).finally(() => unfinished.delete(hook))),
      );
      signal.throwIfAborted();
      return runs;
    } finally {
      clearTimeout(delay);
    }
  }

  record(...payloads: EventPayload[]): void {
    this.place.session.log.append(this.place.agentId, payloads);
  }

  warn(...warnings: string[]): void {
    warnOnce(this.database, this.place.session.log, warnings);
  }

  /** What the agent's hooks did after this seq, oldest first. */
  runsAfter(seq: number): EventOf<'hook.ran'>[] {
    const { session, agentId } = this.place;
    const conditions = [eq(events.agentId, agentId), gt(events.seq, seq)];
    const runs = newestEvents(this.database, session.id, 'hook.ran', conditions, -1);
    return withoutRewound(this.database, session.id, runs.reverse());
  }

  /** The seq of the agent's last event of this type, or 0. */
  last(type: 'turn.started' | 'model.replied'): number {
    const { session, agentId } = this.place;
    return lastSeqOfTypes(this.database, session.id, agentId, [type], session.log.seq) ?? 0;
  }

  async #runOne(hook: Hook, { input, env }: Extras, { state, signal }: Turn, callId?: string): Promise<Run> {
    const { event, source } = hook;
    const stdin = `${JSON.stringify({ ...this.#commonInput(state), hook_event_name: event, ...input })}\n`;
    const startedAt = Date.now();
    const { sandbox, session } = this.place;
    const guards = isGuard(hook);
    const scripts = await this.repository.scriptsOf(hook, session.row);
    const root = worktreeAround(state.cwd) ?? WORKSPACE;
    // After a `cd`, a relative path would lead to nothing, or to a script of the agent's making.
    const cwd = scripts.some(({ relative }) => relative) ? root : state.cwd;
    const exit =
      (guards && (await checkScripts(scripts, { sandbox, root }, signal))) ||
      (await execute(hook, { sandbox, cwd, stdin, env }, signal));
    signal.throwIfAborted();
    const run = {
      event,
      hook: nameOf(hook),
      callId,
      durationMs: Date.now() - startedAt,
      ...(guards ? guardOutcomeOf : outcomeOf)(event, exit),
    };
    if (run.failure) {
      const sequel = run.decision ? 'What it guards waits for a person.' : 'The session goes on.';
      this.warn(`${source}: The ${event} hook “${run.hook}” ${run.failure}. ${sequel}`);
    }
    return run;
  }

  #commonInput({ cwd, turn }: AgentState): Record<string, unknown> {
    const { session, agentId, profile, gate } = this.place;
    return {
      session_id: session.id,
      // The log stays on the server. A script that reads the transcript finds it empty, and does not fail.
      transcript_path: '/dev/null',
      cwd,
      permission_mode: gate.policy.mode,
      prompt_id: turn?.messageIds[0],
      ...(profile && { agent_id: agentId, agent_type: profile.type }),
    };
  }

  /** What it would decide comes too late, so only what it says is kept. */
  #detach(hook: Hook, start: (signal: AbortSignal) => Promise<Run>): void {
    if (this.#inBackground.size >= MAX_IN_BACKGROUND) {
      return this.warn(
        `${hook.source}: The hook “${nameOf(hook)}” was skipped while ${MAX_IN_BACKGROUND} others ran in the background.`,
      );
    }
    this.#watch();
    const control = new AbortController();
    this.#inBackground.add(control);
    start(control.signal)
      .then(({ event, hook: name, durationMs, failure, stderr, message, context, decision, reason }) => {
        const text = [context, decision === 'block' && reason].filter(Boolean).join('\n\n') || undefined;
        this.record({
          type: 'hook.ran',
          event,
          hook: name,
          durationMs,
          failure,
          stderr,
          message,
          context: text,
        });
      })
      .catch(
        (error: unknown) =>
          control.signal.aborted || logger.error({ err: error }, 'A hook could not be recorded'),
      )
      .finally(() => this.#inBackground.delete(control));
  }

  /** Hooks in the background end with a person's Stop, and with the session. */
  #watch(): void {
    if (this.#watching) return;
    this.#watching = true;
    const { session } = this.place;
    const end = (): void => this.#inBackground.forEach((control) => control.abort());
    session.onClose(end);
    session.log.subscribe((frame) => frame.type === 'turn.ended' && frame.outcome === 'interrupted' && end());
  }
}
