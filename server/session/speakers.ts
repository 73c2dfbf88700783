import type { Receipt } from '@/server/agent/agent';
import { systemReminder } from '@/server/agent/reminders';
import type { Database } from '@/server/db/database';
import { lastSpeaker } from '@/server/db/speakers';
import type { Extension } from './extension';

/** Tells the agent when another person takes the word. A session with one person pays nothing. */
export function speakers(database: Database): Extension {
  return {
    name: 'speakers',
    stage: 'annotate',
    contribute({ session, agentId }) {
      const withSpeaker = (receipt: Receipt): Receipt => {
        const { author } = receipt.message;
        const before = author && lastSpeaker(database, session.id, agentId);
        if (!author || !before || before.id === author.id) return receipt;
        const reminder = systemReminder(
          'speaker',
          `The message above is from ${JSON.stringify(author.name)}. The one before it was from ${JSON.stringify(before.name)}, who also works in this session.`.replaceAll(
            '<',
            '&lt;',
          ),
        );
        return { ...receipt, events: [...receipt.events, reminder] };
      };
      return { receive: withSpeaker, receiveStopped: withSpeaker };
    },
  };
}
