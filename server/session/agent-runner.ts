import { setImmediate as nextRound } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { EventPayload } from '@/lib/protocol/events';
import { type Agent, Stop, type StopCause } from '@/server/agent/agent';
import { withoutLoops } from '@/server/agent/repetition';
import { applyEvent, foldAgent } from '@/server/agent/state';
import { withinSteps } from '@/server/agent/step-limit';
import { runTurn } from '@/server/agent/turn';
import type { SessionLog } from '@/server/log/session-log';
import type { Model } from '@/server/model/model';
import type { Gate } from '@/server/permissions/gate';
import { orAbort } from '@/server/platform/abort';
import { logger } from '@/server/platform/logger';
import { runCalls } from '@/server/tools/pipeline';
import type { AgentSandbox } from '@/server/tools/tool';
import type { ToolRunner } from '@/server/tools/tool-runner';
import { abilitiesOf, callPointsOf, type Contribution, toolsOf } from './contribution';
import { withFittedResults } from './window';

/**
 * Lets one caller through in each round of the event loop, in the order of their coming.
 *
 * A step takes several rounds. If all replies that are ready went on at once, their steps would advance side by side,
 * all end late, and meet again at their next replies. In single file they end, and come back, apart.
 */
export function turnstile(): () => Promise<void> {
  const inTurn = pLimit(1);
  return () => new Promise((pass) => void inTurn(() => nextRound(pass())));
}

/** All agents share the one event loop. */
const passTurnstile = turnstile();

function inSingleFile(model: Model): Model {
  return {
    ...model,
    reply: (request, options) => model.reply(request, options).finally(passTurnstile),
  };
}

/** Taking a message can run hooks and a skill's commands. They end if it is withheld meanwhile, and the turn goes on. */
function untilWithheld(log: SessionLog, receive: Agent['receive']): Agent['receive'] {
  return async (message, signal) => {
    const withheld = new AbortController();
    const unsubscribe = log.subscribe((frame) => {
      if (frame.type === 'message.delivered' && frame.messageId === message.messageId)
        withheld.abort(new Stop([], 'authority'));
    });
    try {
      return await receive(message, AbortSignal.any([signal, withheld.signal]));
    } catch (error) {
      if (!withheld.signal.aborted) throw error;
      return { message: { ...message, content: [] }, events: [] };
    } finally {
      unsubscribe();
    }
  };
}

/** What makes one agent differ from another. */
export interface AgentSetup {
  id: string;
  root: string;
  sandbox: AgentSandbox;
  model: () => Model;
  gate: Gate;
  /** Whether it may take a step now. */
  allowsStep: () => boolean;
  contributions: Contribution[];
  maxSteps?: number;
}

/** What can be asked of an agent without setting it to work. */
export type AgentView = Pick<Agent, 'state' | 'offer'>;

/** Connects one agent to its session's log, and runs its turns one at a time while it has work. */
export class AgentRunner {
  readonly #agent: Agent;
  readonly #sandbox: AgentSandbox;
  readonly #contributions: Contribution[];
  readonly #unsubscribe: () => void;
  #turn?: { control: AbortController; done: Promise<void> };
  #closed = false;

  constructor(
    log: SessionLog,
    { id, root, sandbox, model, gate, allowsStep, contributions, maxSteps = Infinity }: AgentSetup,
  ) {
    const state = foldAgent(root, log.eventsOf(id));
    this.#unsubscribe = log.subscribe((frame) => {
      if ('seq' in frame && frame.agentId === id) applyEvent(state, frame);
    });
    const record = (...events: EventPayload[]): void => log.append(id, events);
    const recordSoon: ToolRunner['recordSoon'] = (events, signal) => log.appendSoon(id, events, signal);
    const show = (callId: string, text: string): void => {
      if (state.openCalls.has(callId)) log.broadcast({ type: 'tool.output', agentId: id, callId, text });
    };
    const runner: Omit<ToolRunner, 'tools'> = {
      sessionId: log.sessionId,
      agentId: id,
      sandbox,
      root,
      state,
      gate,
      delegateOf: (callId) => this.delegateOf(callId),
      record,
      recordSoon,
      show,
      ...callPointsOf(contributions, state),
    };
    this.#sandbox = sandbox;
    this.#contributions = contributions;
    const abilities = abilitiesOf(contributions, state);
    this.#agent = {
      state,
      ...abilities,
      receive: untilWithheld(log, (message, signal) => abilities.receive(message, signal)),
      requireAuthority: () => {
        if (!allowsStep()) throw this.#stopOf('authority');
      },
      model: () => inSingleFile(withinSteps(withoutLoops(model()), state, maxSteps)),
      record,
      recordSoon,
      showReply: (delta) => log.broadcast({ type: 'reply.delta', agentId: id, ...delta }),
      async runCalls(calls, signal) {
        const { contextTokens, unusable } = model();
        const window = unusable ? Infinity : contextTokens;
        // A tool that was left out for room still runs if it is called, as it may be after a change of model.
        const known = new Set([...(state.configuration?.tools ?? []), ...calls].map(({ name }) => name));
        const tools = (await orAbort(toolsOf(contributions), signal))
          .filter(({ name }) => known.has(name))
          .map((tool) => withFittedResults(tool, window, state.compaction.density));
        await runCalls(calls, { ...runner, tools }, signal);
      },
    };
  }

  get agent(): AgentView {
    return this.#agent;
  }

  /** Starts a turn if there is a message to take or a turn to resume, and none is running. */
  wake(): void {
    const { inbox, turn } = this.#agent.state;
    if (this.#closed || this.#turn || (inbox.length === 0 && !turn)) return;
    const control = new AbortController();
    const release = this.#sandbox.hold();
    const done = runTurn(this.#agent, control.signal)
      .finally(() => {
        release();
        this.#turn = undefined;
      })
      .then(
        () => this.wake(),
        // The log cannot be written. The turn stays open, and the next message or start resumes it.
        (error: unknown) => logger.error({ err: error }, 'A turn could not be recorded'),
      );
    this.#turn = { control, done };
  }

  async idle(): Promise<void> {
    while (this.#turn) await this.#turn.done;
  }

  /** The agent that works for this call, while the call is open. */
  delegateOf(callId: string): string | undefined {
    return this.#agent.state.openCalls.get(callId)?.delegate;
  }

  /** Resolves once the turn's end is stored. */
  async stop(by: StopCause = 'person'): Promise<void> {
    // An earlier Stop does not cover the messages that came after it, whose turn starts as that one ends.
    if (this.#turn?.control.signal.aborted) await this.#turn.done;
    this.wake();
    await this.#abort(this.#stopOf(by));
  }

  /** Halts without ending the turn, so that the next start resumes it. */
  async close(): Promise<void> {
    this.#closed = true;
    await this.#abort(new Error('The session is closing.'));
  }

  /** For an idle agent that will never work again. */
  async dismiss(): Promise<void> {
    this.#closed = true;
    this.#unsubscribe();
    await Promise.all(this.#contributions.map(async (piece) => piece.dismiss?.())).catch((error: unknown) =>
      logger.error({ err: error }, 'What extensions kept for an agent could not be ended'),
    );
  }

  #stopOf(by: StopCause): Stop {
    const waitingIds = this.#agent.state.inbox.map(({ messageId }) => messageId);
    return new Stop(waitingIds, by);
  }

  async #abort(reason: Error): Promise<void> {
    const turn = this.#turn;
    turn?.control.abort(reason);
    await turn?.done;
  }
}
