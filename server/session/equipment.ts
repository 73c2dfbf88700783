import type { Agent, Receipt } from '@/server/agent/agent';
import type { AgentState } from '@/server/agent/state';
import { orAbort } from '@/server/platform/abort';
import { logger } from '@/server/platform/logger';
import type { Tool } from '@/server/tools/tool';
import type { Workbench } from '@/server/tools/workbench';
import type { Equipment } from './extension';
import { fitTools } from './window';

type Abilities = Pick<
  Agent,
  'reminders' | 'offer' | 'receive' | 'mustReceive' | 'receiveStopped' | 'beforeEnd' | 'beforeSummary'
>;

/** A later tool takes the place of an earlier one of its name. */
export async function toolsOf(equipment: Equipment[]): Promise<Tool[]> {
  const given = await Promise.all(equipment.map(async (piece) => (await piece.tools?.()) ?? []));
  return [...new Map(given.flat().map((tool) => [tool.name, tool])).values()];
}

/** All that an agent was given, as the loop uses it. */
export function abilitiesOf(equipment: Equipment[], state: AgentState): Abilities {
  return {
    reminders: equipment.flatMap(({ reminders = [] }) => reminders),

    async offer(window) {
      const all = await toolsOf(equipment);
      const essential = await toolsOf(equipment.filter((piece) => piece.essential?.(state)));
      const { tools, leftOut, ...fit } = fitTools(
        all,
        window,
        essential.map(({ name }) => name),
      );
      const systemPrompt = async (): Promise<string> => {
        const sections = await Promise.all(equipment.map(async (piece) => piece.prompt?.(fit)));
        return sections.filter(Boolean).join('\n\n');
      };
      return { tools, leftOut, small: fit.small, systemPrompt };
    },

    async receive(message, signal) {
      let receipt: Receipt = { message, events: [] };
      for (const piece of equipment) {
        if (!piece.receive || receipt.message.content?.length === 0) continue;
        receipt = await orAbort(Promise.resolve(piece.receive(receipt, { state, signal })), signal);
      }
      return receipt;
    },

    async mustReceive(message) {
      // In doubt, a message stays out.
      const answers = equipment.map(async (piece) => piece.mustReceive?.(message));
      return (await Promise.all(answers).catch(() => [true])).includes(true);
    },

    receiveStopped: (message) =>
      equipment.reduce<Receipt>(
        (receipt, piece) =>
          (receipt.message.content?.length !== 0 && piece.receiveStopped?.(receipt)) || receipt,
        { message, events: [] },
      ),

    async beforeEnd(signal) {
      for (const piece of equipment)
        if (piece.beforeEnd) await orAbort(piece.beforeEnd({ state, signal }), signal);
    },

    async beforeSummary(wanted, signal) {
      for (const piece of equipment) {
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
  equipment: Equipment[],
  state: AgentState,
): Required<Pick<Workbench, 'beforeCall' | 'afterCall'>> {
  return {
    /** The first piece with something to say has the call, so that no opinion is of an input that was changed later. */
    async beforeCall(call, signal) {
      for (const piece of equipment) {
        if (!piece.beforeCall) continue;
        const review = await orAbort(Promise.resolve(piece.beforeCall(call, { state, signal })), signal);
        if (review?.rewrite || review?.opinion) return review;
      }
      return {};
    },

    async afterCall(call, given, signal) {
      let result = given;
      for (const piece of equipment) {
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
