import { messageOf } from '@/lib/protocol/errors';
import { MAIN_AGENT } from '@/lib/protocol/events';
import type { Receipt } from '@/server/agent/agent';
import type { Database } from '@/server/db/database';
import { lastSeqOfTypes } from '@/server/db/events';
import { logger } from '@/server/platform/logger';
import type { Settings } from '@/server/platform/settings';
import type { Projects } from '@/server/projects/projects';
import type { AgentPlace, Equipment, Extension } from '@/server/session/extension';
import type { Session } from '@/server/session/session';
import { CheckpointFiles } from './checkpoint-files';
import { listCheckpoints } from './checkpoint-log';

const TIMEOUT_MS = 5 * 60_000;

/** Takes a checkpoint as each of a person's messages is delivered. The model does not wait for it; tools and hooks do. */
export class Checkpoints implements Extension {
  constructor(private readonly services: { settings: Settings; database: Database; projects: Projects }) {}

  filesOf(session: Session): CheckpointFiles {
    return new CheckpointFiles(session, this.services);
  }

  equip({ session, agentId }: AgentPlace): Equipment {
    if (agentId !== MAIN_AGENT) return {};
    this.#resume(session);
    const receive = (receipt: Receipt): Receipt => {
      const { message } = receipt;
      if (message.source !== undefined) return receipt;
      const checkpointId = this.filesOf(session).newId();
      this.#take(session, checkpointId);
      return { ...receipt, message: { ...message, checkpointId } };
    };
    return {
      receive,
      receiveStopped: receive,
      // Some tools, such as those of a running MCP server, reach the files without asking for the sandbox.
      beforeCall: (_call, { signal }) => session.workspace.settled(signal).then(() => undefined),
    };
  }

  /** The last server may have stopped before the checkpoint was complete. If so, no tool has run since. */
  #resume(session: Session): void {
    const { database } = this.services;
    if (!session.log.standing.agentsInTurn.includes(MAIN_AGENT)) return;
    const latest = listCheckpoints(database, session.id).at(-1);
    const lastWrite = lastSeqOfTypes(
      database,
      session.id,
      MAIN_AGENT,
      ['tool.started', 'turn.ended'],
      session.log.seq,
    );
    if (latest && !latest.filesLost && latest.seq > (lastWrite ?? 0)) this.#take(session, latest.id);
  }

  #take(session: Session, id: string): void {
    const { checkpointMb } = this.services.settings;
    const lose = (checkpointIds: string[], reason: string, notice: string): void => {
      if (session.closed || checkpointIds.length === 0) return;
      session.log.append(MAIN_AGENT, [
        { type: 'checkpoint.lost', checkpointIds, reason },
        { type: 'notice.posted', level: 'warning', text: `${notice} ${reason}` },
      ]);
    };
    const failed = 'No checkpoint of the files was taken, so they cannot be rewound to this message.';
    const taking = session.workspace.alone(async (holder) => {
      try {
        await session.workspace.ready();
        const dropped = await this.filesOf(session).take(holder, id, AbortSignal.timeout(TIMEOUT_MS));
        const oldest = `Files can no longer be rewound to the oldest ${dropped.length === 1 ? 'checkpoint' : `${dropped.length} checkpoints`}.`;
        lose(
          dropped,
          `A session's checkpoints are limited to ${checkpointMb} MB.`,
          dropped.includes(id) ? failed : oldest,
        );
      } catch (error) {
        lose([id], messageOf(error), failed);
      }
    });
    taking.catch((error: unknown) =>
      logger.error({ err: error }, 'A failed checkpoint could not be recorded'),
    );
  }
}
