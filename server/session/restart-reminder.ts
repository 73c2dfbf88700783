import type { Database } from '@/server/db/database';
import { lastSeqOfTypes } from '@/server/db/events';
import type { Sandboxes } from '@/server/sandbox/sandboxes';
import type { Extension } from './extension';
import type { Session } from './session';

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
