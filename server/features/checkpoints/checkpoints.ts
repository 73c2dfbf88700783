import { messageOf } from '@/lib/protocol/errors';
import { type EventOf, MAIN_AGENT, type SessionEvent } from '@/lib/protocol/events';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import type { Receipt } from '@/server/agent/agent';
import { eventsOfTypes, lastSeqOfTypes } from '@/server/db/events';
import type { SessionRow } from '@/server/db/sessions';
import { mayChangeAnything } from '@/server/features/setup';
import { orAbort } from '@/server/platform/abort';
import { touchesOf } from '@/server/permissions/call-touches';
import { logger } from '@/server/platform/logger';
import { MEGABYTE } from '@/server/projects/workspace-script';
import type { Executor } from '@/server/sandbox/sandbox';
import type { Contribution } from '@/server/session/contribution';
import type { AgentPlace, Extension } from '@/server/session/extension';
import type { Session } from '@/server/session/session';
import type { Sessions } from '@/server/session/sessions';
import { CheckpointFiles, type CheckpointServices, NOT_TAKEN, whileRunning } from './checkpoint-files';
import { listCheckpoints, readCheckpoints } from './checkpoint-log';
import { CheckpointStore, storeFolder } from './checkpoint-store';
import { EditCheckpoints } from './edit-checkpoints';
import {
  deleteTurnCheckpoint,
  dueTurnCheckpoints,
  insertTurnCheckpoint,
  sessionsWithUncopiedEdits,
  setDue,
  type TurnCheckpointRow,
} from './queries';
import { recoverIfLost } from './rebuild';

const CLOSE_WAIT_MS = 5000;

/**
 * Takes a checkpoint as each of a person's messages is delivered, at each turn's end, and soon after a save.
 * The model does not wait for one; tools, hooks and saves do.
 */
export class Checkpoints implements Extension {
  readonly name = 'checkpoints';
  readonly stage = 'checkpoint';
  /** They outlast a session's stay in memory, since each takes its work in turns. */
  readonly #stores = new Map<string, CheckpointStore>();
  readonly #files = new WeakMap<Session, CheckpointFiles>();
  readonly #edits = new Map<Session, EditCheckpoints>();
  /** Those of turns' ends and of edits. */
  readonly #underWay = new Set<Promise<void>>();

  constructor(private readonly services: CheckpointServices) {}

  storeOf({ id, projectId }: Pick<SessionRow, 'id' | 'projectId'>): CheckpointStore {
    const { settings, projects } = this.services;
    const store =
      this.#stores.get(id) ??
      new CheckpointStore(
        storeFolder(settings.dataDir, id),
        projects.mirrorOf(projectId).folder,
        settings.checkpointMb * MEGABYTE,
      );
    this.#stores.set(id, store);
    return store;
  }

  filesOf(session: Session): CheckpointFiles {
    const files =
      this.#files.get(session) ?? new CheckpointFiles(session, this.storeOf(session.row), this.services);
    this.#files.set(session, files);
    return files;
  }

  attach(session: Session): () => void {
    const { workspace, log, row } = session;
    workspace.inspect((sandbox) => recoverIfLost(this.services, session, this.filesOf(session), sandbox));
    const files = (): CheckpointFiles => this.filesOf(session);
    this.#edits.set(
      session,
      new EditCheckpoints(this.services.database, session, files, (attempt) => this.#track(attempt)),
    );
    session.onClose(() => this.#edits.delete(session));
    /** Until the set-up of a new workspace has ended, the seq at which that began. */
    let newSince = row.checkedOut ? undefined : log.seq;
    return log.subscribe((event) => {
      if (event.type === 'turn.ended') {
        // Teammates merge their work into the workspace after the lead's turn has ended.
        if (event.agentId === MAIN_AGENT || (row.team && log.activity.agentsInTurn.length === 0))
          this.#endTurn(session, event);
      } else if (event.type === 'setup.ended' && newSince !== undefined) {
        this.#keepSetUp(session, newSince, event.seq);
        newSince = undefined;
      }
    });
  }

  contribute({ session, agentId }: AgentPlace): Contribution {
    if (agentId !== MAIN_AGENT) return {};
    this.#resumeTurn(session);
    const receive = (receipt: Receipt): Receipt => {
      const { message } = receipt;
      if (message.source !== undefined) return receipt;
      const checkpointId = this.filesOf(session).newId();
      this.#takeForMessage(session, checkpointId);
      return { ...receipt, message: { ...message, checkpointId } };
    };
    return {
      receive,
      receiveStopped: receive,
      // Some tools, such as those of a running MCP server, reach the files without asking for the sandbox.
      beforeCall: (_call, { signal }) => session.workspace.settled(signal).then(() => undefined),
    };
  }

  async forget(row: SessionRow): Promise<void> {
    await this.storeOf(row).remove();
    this.#stores.delete(row.id);
  }

  /** At boot, before any agent wakes: takes and copies those of the last server's turns and edits. */
  resume(sessions: Sessions): void {
    const { database } = this.services;
    const takeUp = (id: string, take: (session: Session) => void): void => {
      try {
        const session = sessions.get(id);
        if (!session.row.archivedAt) take(session);
      } catch (error) {
        logger.error({ err: error, session: id }, 'A checkpoint that was due could not be taken up');
      }
    };
    for (const row of dueTurnCheckpoints(database))
      takeUp(row.sessionId, (session) => this.#background(this.#takeForTurn(session, row, true)));
    for (const id of sessionsWithUncopiedEdits(database))
      takeUp(id, (session) => this.#edits.get(session)?.take(true));
  }

  /** Gives the latest turns and edits a moment, which saves the next server from waking their sandboxes. */
  async close(): Promise<void> {
    for (const edits of this.#edits.values()) edits.flush();
    await orAbort(Promise.all(this.#underWay), AbortSignal.timeout(CLOSE_WAIT_MS)).catch(() => {});
  }

  /** The last server may have stopped before the checkpoint was complete. If so, no tool has run since. */
  #resumeTurn(session: Session): void {
    const { database } = this.services;
    if (!session.log.activity.agentsInTurn.includes(MAIN_AGENT)) return;
    const latest = listCheckpoints(database, session.id).at(-1);
    const lastWrite = lastSeqOfTypes(
      database,
      session.id,
      MAIN_AGENT,
      ['tool.started', 'turn.ended'],
      session.log.seq,
    );
    if (latest && !latest.filesLost && latest.seq > (lastWrite ?? 0))
      this.#takeForMessage(session, latest.id);
    else void this.filesOf(session).catchUp();
  }

  #takeForMessage(session: Session, id: string): void {
    const files = this.filesOf(session);
    const taking = takeAlone(
      session,
      async (holder) => {
        await session.workspace.ready();
        const { checked } = await files.take(holder, id);
        void checked.then(() => files.catchUp());
      },
      (error) => files.lose([id], messageOf(error), NOT_TAKEN),
    );
    this.#background(taking);
  }

  #endTurn(session: Session, { seq, at }: EventOf<'turn.ended'>): void {
    const row = { sessionId: session.id, id: this.filesOf(session).newId(), seq, at, due: 'take' as const };
    try {
      insertTurnCheckpoint(this.services.database, row);
    } catch (error) {
      logger.error({ err: error, session: session.id }, "A turn's checkpoint could not be noted");
      return;
    }
    const taking = this.#takeForTurn(session, row, false);
    this.#track(taking);
    this.#background(taking);
  }

  #track(work: Promise<unknown>): void {
    const over: Promise<void> = Promise.allSettled([work]).then(() => void this.#underWay.delete(over));
    this.#underWay.add(over);
  }

  /** One that fails is not listed. The next message's says why, if it fails too. */
  async #takeForTurn(session: Session, row: TurnCheckpointRow, wakes: boolean): Promise<void> {
    const { database } = this.services;
    const { workspace } = session;
    const files = this.filesOf(session);
    // Otherwise the sandbox would go to a session that waits for room, as the turn lets go of it.
    const release = workspace.hold();
    try {
      if (row.due === 'take') {
        const copying = await takeAlone(
          session,
          async (holder) => {
            const taken = await files.take(wakes ? holder : whileRunning(workspace, holder), row.id);
            if (session.closed) return undefined;
            setDue(database, row, 'copy');
            return taken;
          },
          // Taken later, it would hold what came after its turn.
          () => {
            if (!session.closed) deleteTurnCheckpoint(database, row);
          },
        );
        if (!copying) return;
        await copying.checked;
      }
      if (wakes) await files.catchUp();
      if (!session.closed) setDue(database, row, null);
    } finally {
      release();
    }
  }

  /**
   * The first message does not wait for the set-up, so its checkpoint lacks what that makes. Until the set-up ends
   * an agent's commands only read, so all else that has changed is named in the log.
   */
  #keepSetUp(session: Session, since: number, until: number): void {
    const { database } = this.services;
    const retake = async (holder: Executor): Promise<void> => {
      const events = eventsOfTypes(database, session.id, [
        'tool.started',
        'files.edited',
        'session.rewound',
        'setup.started',
      ]).filter(({ seq }) => seq > since && seq < until);
      if (events.some(hidesChanges)) return;
      const { checkpoints, turnEnds } = readCheckpoints(database, session.id);
      for (const { id, seq, filesLost } of [...checkpoints, ...turnEnds]) {
        if (seq <= since || seq > until || filesLost) continue;
        const except = events.filter((event) => event.seq >= seq).flatMap(pathsIn);
        await this.filesOf(session).take(holder, id, except);
      }
    };
    this.#background(session.workspace.alone(retake));
  }

  #background(work: Promise<unknown>): void {
    work.catch((error: unknown) =>
      logger.warn({ err: error }, 'A checkpoint could not be taken or recorded'),
    );
  }
}

/** `failed` is called before the next holder gets the lock. It also hears of a repair that was owed, and failed. */
async function takeAlone<Result>(
  { workspace }: Session,
  take: (holder: Executor) => Promise<Result>,
  failed: (error: unknown) => void,
): Promise<Result | undefined> {
  const fail = (error: unknown): undefined => {
    failed(error);
    return undefined;
  };
  return workspace.alone((holder) => take(holder).catch(fail)).catch(fail);
}

/** A command has run, as when the set-up was added later; or a person has asked for it, or rewound the files. */
function hidesChanges(event: SessionEvent): boolean {
  if (event.type === 'tool.started') return mayChangeAnything(event.name, touchesOf(event.judged));
  if (event.type === 'session.rewound') return event.scope !== 'conversation';
  return event.type === 'setup.started' && event.userId !== undefined;
}

/** A person can move or delete a whole folder. */
function pathsIn(event: SessionEvent): string[] {
  if (event.type !== 'tool.started' && event.type !== 'files.edited') return [];
  return event.paths
    .filter((path) => path.startsWith(`${WORKSPACE}/`))
    .map((path) => path.slice(WORKSPACE.length + 1))
    .flatMap((path) => (event.type === 'files.edited' ? [path, `${path}/`] : [path]));
}
