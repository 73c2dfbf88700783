// A command on its way out of the inbox.
import { messageOf } from '@/lib/protocol/errors';
import type { EventType } from '@/lib/protocol/events';
import { slashCommandIn } from '@/lib/text/slash-command';
import type { Receipt } from '@/server/agent/agent';
import type { Database } from '@/server/db/database';
import { eventsBetween, lastSeqOfTypes } from '@/server/db/events';
import { INLINE_CALL, type Skills } from '@/server/features/skills';
import type { Effect } from '@/server/session/command';
import type { Turn } from '@/server/session/contribution';
import type { AgentPlace, Extension } from '@/server/session/extension';
import type { Commands } from './commands';

export function commandDelivery(database: Database, commands: Commands, skills: Skills): Extension {
  const expand = async (name: string, args: string, place: AgentPlace, turn: Turn): Promise<Effect> => {
    const own = commands.find(name);
    if (own) return own.deliver?.(args, turn.state, place.session) ?? { text: args };
    if (turn.state.crashes > 0 && wasExpanding(database, place)) {
      return notRun(name, 'Berth restarted while its shell commands ran, and does not run them twice.');
    }
    const expansion = await skills.invoke(name, args, place, turn.signal);
    return expansion ?? notRun(name, 'There is no such command any more.');
  };

  return {
    name: 'commands',
    stage: 'expand',
    contribute: (place) => ({
      async receive(receipt, turn) {
        const typed = commandOf(receipt);
        if (!typed) return receipt;
        // A message that fails here would stay in the inbox, and fail every later turn too.
        const effect = await expand(typed.name, typed.args, place, turn).catch((error: unknown) =>
          notRun(typed.name, messageOf(error)),
        );
        return applied(receipt, effect);
      },

      receiveStopped(receipt) {
        const typed = commandOf(receipt);
        if (!typed) return receipt;
        const own = commands.find(typed.name);
        const onlyWords = own && !own.deliver;
        return applied(
          receipt,
          onlyWords ? { text: typed.args } : notRun(typed.name, 'The turn was stopped.'),
        );
      },
    }),
  };
}

function commandOf({ message }: Receipt): ReturnType<typeof slashCommandIn> {
  return message.command === undefined ? undefined : slashCommandIn(message.text);
}

function applied(receipt: Receipt, { text, events = [] }: Effect): Receipt {
  return {
    message: { ...receipt.message, content: text?.trim() ? [{ type: 'text', text }] : [] },
    events: [...receipt.events, ...events],
  };
}

function notRun(name: string, reason: string): Effect {
  return { events: [{ type: 'notice.posted', level: 'warning', text: `/${name} did not run. ${reason}` }] };
}

/** Whether the last thing that the agent began is a skill's own shell command. */
function wasExpanding(database: Database, { session, agentId }: AgentPlace): boolean {
  const types: EventType[] = ['tool.started', 'message.delivered', 'model.replied'];
  const seq = lastSeqOfTypes(database, session.id, agentId, types, session.log.seq) ?? 0;
  const [last] = eventsBetween(database, session.id, seq, seq);
  return last?.type === 'tool.started' && last.callId.startsWith(INLINE_CALL);
}
