// Copies what changes outside an agent's turn, such as a save in the editor, so that a lost volume comes back with it.
// These checkpoints are not listed, and nobody rewinds to them.
import type { SessionEvent } from '@/lib/protocol/events';
import type { Database } from '@/server/db/database';
import { logger } from '@/server/platform/logger';
import type { Session } from '@/server/session/session';
import { type CheckpointFiles, whileRunning } from './checkpoint-files';
import { EDITS_SUFFIX } from './checkpoint-store';
import { hasUncopiedEdits, markEditsCopied, markEditsUncopied } from './queries';

/** From the first of a burst of saves, so that a steady stream of them cannot put it off. */
const DELAY_MS = 2000;

export class EditCheckpoints {
  #planned?: { timer: NodeJS.Timeout; release(): void };
  #waitsForSandbox: boolean;

  /** `track` gets each attempt, which never rejects. */
  constructor(
    private readonly database: Database,
    private readonly session: Session,
    private readonly files: () => CheckpointFiles,
    private readonly track: (attempt: Promise<void>) => void,
  ) {
    this.#waitsForSandbox = hasUncopiedEdits(database, session.id);
    session.onClose(() => this.#cancel());
    session.onClose(
      session.workspace.onState(({ phase }) => phase === 'running' && this.#waitsForSandbox && this.#plan()),
    );
    session.onClose(
      session.log.subscribe((frame) => {
        if ('seq' in frame && this.#isEdit(frame)) this.#note(frame.seq);
      }),
    );
  }

  /** Takes the one that is planned at once. */
  flush(): void {
    if (this.#planned) this.take(false);
  }

  /** Unless it `wakes`, a sandbox that was stopped on purpose, as for its quota, is left so. */
  take(wakes: boolean): void {
    const { workspace, id } = this.session;
    this.#waitsForSandbox = !wakes && workspace.state.phase !== 'running';
    if (!this.#waitsForSandbox) {
      const attempt = this.#copy(wakes).catch((error: unknown) =>
        logger.warn({ err: error, session: id }, 'No checkpoint of the latest edits could be taken'),
      );
      this.track(attempt.finally(workspace.hold()));
    }
    this.#cancel();
  }

  /** A task's merge can end after Stop, and so after the checkpoint of its turn. */
  #isEdit(event: SessionEvent): boolean {
    if (event.type !== 'task.changed') return event.type === 'files.edited';
    return event.task.status === 'completed' && this.session.log.activity.agentsInTurn.length === 0;
  }

  #note(seq: number): void {
    this.#plan();
    try {
      markEditsUncopied(this.database, this.session.id, seq);
    } catch (error) {
      logger.error({ err: error, session: this.session.id }, "An edit's checkpoint could not be noted");
    }
  }

  /** The hold keeps the sandbox from stopping for idleness, or to make room, before then. */
  #plan(): void {
    this.#planned ??= {
      timer: setTimeout(() => this.take(false), DELAY_MS).unref(),
      release: this.session.workspace.hold(),
    };
  }

  #cancel(): void {
    clearTimeout(this.#planned?.timer);
    this.#planned?.release();
    this.#planned = undefined;
  }

  async #copy(wakes: boolean): Promise<void> {
    const { session } = this;
    const { workspace } = session;
    const { seq } = session.log;
    const files = this.files();
    const id = files.newId() + EDITS_SUFFIX;
    try {
      const copying = await workspace.alone((holder) =>
        files.take(wakes ? holder : whileRunning(workspace, holder), id),
      );
      await copying.checked;
    } finally {
      // What failed in a running sandbox would fail again. Anything else is left to the next edit or server.
      if (!session.closed && workspace.state.phase === 'running')
        markEditsCopied(this.database, session.id, seq);
    }
  }
}
