import { MAIN_AGENT } from '@/lib/protocol/events';
import type { Receipt } from '@/server/agent/agent';
import { coreReminders, systemReminder } from '@/server/agent/reminders';
import type { Database } from '@/server/db/database';
import { lastSeqOfTypes, lastSpeaker } from '@/server/db/events';
import type { Models } from '@/server/model/models';
import type { Sandboxes } from '@/server/sandbox/sandboxes';
import { bash } from '@/server/tools/bash';
import { askUserQuestion, compact, todoWrite } from '@/server/tools/conversation-tools';
import { edit, multiEdit } from '@/server/tools/edit';
import { glob } from '@/server/tools/glob';
import { grep } from '@/server/tools/grep';
import { ls } from '@/server/tools/ls';
import { notebookEdit } from '@/server/tools/notebook-edit';
import { read } from '@/server/tools/read';
import { readWithQuestion } from '@/server/tools/read-question';
import type { Tool } from '@/server/tools/tool';
import { write } from '@/server/tools/write';
import { consultantOf } from './consultant-of';
import type { Extension } from './extension';
import type { Session } from './session';

/** The tools that work on a sandbox's files and shell. Read is made for each agent, since it can ask a model. */
export const workspaceTools: Tool[] = [write, edit, multiEdit, notebookEdit, ls, glob, grep, bash];

export const BASIC_TOOLS: Tool[] = [read, ...workspaceTools, todoWrite, askUserQuestion, compact];

/** The tools and reminders that need nothing but a sandbox, a log and a model. */
export function basics(models: Models): Extension {
  return {
    name: 'basics',
    stage: 'basics',
    tools: BASIC_TOOLS,
    contribute(place) {
      const asking = readWithQuestion(consultantOf(place, models));
      // Only the main agent speaks to people.
      const tools = BASIC_TOOLS.filter((tool) => tool !== askUserQuestion || place.agentId === MAIN_AGENT);
      return { tools: () => tools, replacements: [asking], reminders: coreReminders };
    },
  };
}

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
          (
            `The message above is from ${JSON.stringify(author.name)}. ` +
            `The one before it was from ${JSON.stringify(before.name)}, who also works in this session.`
          ).replaceAll('<', '&lt;'),
        );
        return { ...receipt, events: [...receipt.events, reminder] };
      };
      return { receive: withSpeaker, receiveStopped: withSpeaker };
    },
  };
}

const KIND = 'sandbox-restarted';
const TEXT =
  'The sandbox has been stopped since you last used it. Your changes in the workspace are kept. Programs that were running have ended, and /tmp is empty.';

/** Tells an agent when the sandbox that it has worked in has stopped. */
export function restartReminder({
  database,
  sandboxes,
}: {
  database: Database;
  sandboxes: Sandboxes;
}): Extension {
  /** When the sandbox stopped or was found stopped. Right after a boot, one that runs looks stopped too. */
  const stops = new WeakMap<Session, { seq: number; certain: boolean }>();
  const stoppedAt = (session: Session): number => {
    const stop = stops.get(session);
    return stop && (stop.certain || sandboxes.survivors?.has(session.row.sandboxId) === false) ? stop.seq : 0;
  };
  return {
    name: 'restart-reminder',
    stage: 'basics',
    attach(session) {
      const { workspace, log } = session;
      let wasRunning = workspace.state.phase === 'running';
      if (!wasRunning) stops.set(session, { seq: log.seq, certain: sandboxes.survivors !== undefined });
      return workspace.onState(({ phase }) => {
        if (phase === 'running') wasRunning = true;
        // A reconnection to a container that still runs passes through `starting`.
        else if (phase !== 'starting' && wasRunning) {
          stops.set(session, { seq: log.seq, certain: true });
          wasRunning = false;
        }
      });
    },

    contribute({ session, agentId }) {
      /** Saves a query at each step. */
      let settled = 0;
      return {
        reminders: [
          ({ reminders }) => {
            const stop = stoppedAt(session);
            if (stop === settled) return undefined;
            const used = lastSeqOfTypes(database, session.id, agentId, ['tool.started'], stop) ?? 0;
            if (used > (reminders.get(KIND)?.seq ?? 0)) return { kind: KIND, text: TEXT };
            settled = stop;
            return undefined;
          },
        ],
      };
    },
  };
}
