import type { PayloadOf } from '@/lib/protocol/events';
import type { Agent, Delivery, Promised, Receipt, Reminder } from '@/server/agent/agent';
import type { AgentState } from '@/server/agent/state';
import { orAbort } from '@/server/platform/abort';
import { logger } from '@/server/platform/logger';
import type { Tool, ToolResult } from '@/server/tools/tool';
import type { Review, ToolRunner, ValidCall } from '@/server/tools/tool-runner';
import { type Fit, fitTools } from './window';

/** What a feature gives one agent. Where several give the same thing, they take turns by stage. */
export interface Contribution {
  /** Asked at every step, so it must be cheap. A change of names or schemas resets the history and loses the cache. */
  tools?(): Promised<readonly Tool[]>;
  /** Each takes the place of another extension's tool of its name, where the agent has that. */
  replacements?: readonly Tool[];
  /** Whether the agent's role or mode needs these tools now, so that they stay in a small window. */
  essential?(state: AgentState): boolean;
  /** A section of the system prompt. It is frozen until the history is replaced, and must not wait for the sandbox. */
  prompt?(fit: Fit): Promised<string>;
  reminders?: Reminder[];
  /** May change what the model gets of a message. Once its `content` is empty, nobody else is asked. */
  receive?(receipt: Receipt, turn: Turn): Promised<Receipt>;
  /** Whether the message must pass `receive`. If Stop comes first, such a message is dropped and not delivered. */
  mustReceive?(message: Delivery): Promised<boolean>;
  /** In place of `receive`, for the other messages that Stop finds waiting. */
  receiveStopped?(receipt: Receipt): Receipt;
  /** Sees each valid call before it is judged. A call that waits through a restart comes here again. */
  beforeCall?(call: ValidCall, turn: Turn): Promised<Review | undefined>;
  /** May change the result of a call that ran. If it throws or Stop comes, the result stays as it was. */
  afterCall?(call: ValidCall, result: ToolResult, turn: Turn): Promised<ToolResult>;
  /** The model has nothing left to answer. A message that is queued here keeps the turn going. */
  beforeEnd?(turn: Turn): Promise<void>;
  /** The agent has ended for good, as a subagent does with its report. Not called when a session leaves memory. */
  dismiss?(): Promised<void>;
  /** Gives the reason, to forbid the summary. */
  beforeSummary?(wanted: PayloadOf<'summary.requested'>, turn: Turn): Promise<string | undefined>;
}

export interface Turn {
  state: AgentState;
  signal: AbortSignal;
}

type Abilities = Pick<
  Agent,
  'reminders' | 'offer' | 'receive' | 'mustReceive' | 'receiveStopped' | 'beforeEnd' | 'beforeSummary'
>;

/** The first name that occurs twice. */
export function repeated(names: readonly string[]): string | undefined {
  const seen = new Set<string>();
  return names.find((name) => seen.size === seen.add(name).size);
}

export async function toolsOf(contributions: Contribution[]): Promise<Tool[]> {
  const given = (await Promise.all(contributions.map(async (piece) => (await piece.tools?.()) ?? []))).flat();
  const replacements = contributions.flatMap((piece) => piece.replacements ?? []);
  for (const tools of [given, replacements]) {
    const twice = repeated(tools.map(({ name }) => name));
    if (twice) throw new Error(`Two tools are named ${twice}.`);
  }
  return given.map((tool) => replacements.find(({ name }) => name === tool.name) ?? tool);
}

/** All that an agent was given, as the loop uses it. */
export function abilitiesOf(contributions: Contribution[], state: AgentState): Abilities {
  return {
    reminders: contributions.flatMap(({ reminders = [] }) => reminders),

    async offer(window) {
      const all = await toolsOf(contributions);
      const essential = await toolsOf(contributions.filter((piece) => piece.essential?.(state)));
      const { tools, leftOut, ...fit } = fitTools(
        all,
        window,
        essential.map(({ name }) => name),
      );
      const systemPrompt = async (): Promise<string> => {
        const sections = await Promise.all(contributions.map(async (piece) => piece.prompt?.(fit)));
        return sections.filter(Boolean).join('\n\n');
      };
      const lasting = all.filter((tool) => tool.lasting).map(({ name }) => name);
      return { tools, leftOut, lasting, small: fit.small, systemPrompt };
    },

    async receive(message, signal) {
      let receipt: Receipt = { message, events: [] };
      for (const piece of contributions) {
        if (!piece.receive || receipt.message.content?.length === 0) continue;
        receipt = await orAbort(Promise.resolve(piece.receive(receipt, { state, signal })), signal);
      }
      return receipt;
    },

    async mustReceive(message) {
      // In doubt, a message stays out.
      const answers = contributions.map(async (piece) => piece.mustReceive?.(message));
      return (await Promise.all(answers).catch(() => [true])).includes(true);
    },

    receiveStopped: (message) =>
      contributions.reduce<Receipt>(
        (receipt, piece) =>
          (receipt.message.content?.length !== 0 && piece.receiveStopped?.(receipt)) || receipt,
        { message, events: [] },
      ),

    async beforeEnd(signal) {
      for (const piece of contributions)
        if (piece.beforeEnd) await orAbort(piece.beforeEnd({ state, signal }), signal);
    },

    async beforeSummary(wanted, signal) {
      for (const piece of contributions) {
        const objection =
          piece.beforeSummary && (await orAbort(piece.beforeSummary(wanted, { state, signal }), signal));
        if (objection) return objection;
      }
      return undefined;
    },
  };
}

/** The same, as the pipeline of calls uses it. */
export function callPointsOf(
  contributions: Contribution[],
  state: AgentState,
): Required<Pick<ToolRunner, 'beforeCall' | 'afterCall'>> {
  return {
    /** The first piece with something to say has the call, so that no opinion is of an input that was changed later. */
    async beforeCall(call, signal) {
      for (const piece of contributions) {
        if (!piece.beforeCall) continue;
        const review = await orAbort(Promise.resolve(piece.beforeCall(call, { state, signal })), signal);
        if (review?.rewrite || review?.opinion) return review;
      }
      return {};
    },

    async afterCall(call, given, signal) {
      let result = given;
      for (const piece of contributions) {
        if (!piece.afterCall || signal.aborted) continue;
        try {
          result = await orAbort(Promise.resolve(piece.afterCall(call, result, { state, signal })), signal);
        } catch (error) {
          // The call has had its effect, so its result must be stored whatever happens here.
          if (!signal.aborted)
            logger.error({ err: error, tool: call.tool.name }, 'A result could not be reviewed');
        }
      }
      return result;
    },
  };
}
