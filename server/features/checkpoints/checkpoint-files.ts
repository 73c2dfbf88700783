// Moves one session's checkpoints between its sandbox, where they are taken and restored, and the server's store.
import { closeSync, openSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import {
  type AgainstBase,
  type Authorship,
  compareCheckpoint,
  exportObjects,
  findCheckpoint,
  headsOf,
  importObjects,
  restoreCheckpoint,
  retakeCheckpoint,
  type StoreTerms,
  takeCheckpoint,
  type Taken,
} from '@/lib/executor/checkpoints';
import { type FailureCode, OperationFailure } from '@/lib/executor/operation';
import type { ChangesSince, Checkpoint } from '@/lib/protocol/checkpoints';
import { messageOf } from '@/lib/protocol/errors';
import { type EventPayload, MAIN_AGENT } from '@/lib/protocol/events';
import { cutMiddle } from '@/lib/text/cut';
import type { Core } from '@/server/feature';
import { newId } from '@/server/platform/ids';
import { logger } from '@/server/platform/logger';
import { knownCommits } from '@/server/projects/mirror-contents';
import { MEGABYTE } from '@/server/projects/workspace-script';
import { type Executor, type Sandbox, SandboxError } from '@/server/sandbox/sandbox';
import type { Session } from '@/server/session/session';
import { readCheckpoints } from './checkpoint-log';
import type { CheckpointStore, Delivery } from './checkpoint-store';
import { pushesOf } from './queries';

export type CheckpointServices = Pick<Core, 'settings' | 'database' | 'projects'>;

/** A checkpoint has left the sandbox, so nothing that runs there can spoil it. */
export interface Copying {
  /** Resolves once the store has checked it, and never rejects. */
  checked: Promise<void>;
}

/** A checkpoint in a store on the server, which may be another session's. */
export interface Source {
  store: CheckpointStore;
  commit: string;
}

type Named = Pick<Checkpoint, 'id'> & Partial<Pick<Checkpoint, 'at'>>;

const TIMEOUT_MS = 5 * 60_000;
const CAUSE_CHARS = 500;
const NOT_COPIED =
  'A checkpoint could not be copied to the server, so it lasts only as long as the sandbox keeps it.';
const NO_HISTORY =
  "The session's commits could not be copied to the server. Checkpoints hold its files without them.";
export const NOT_TAKEN = 'No checkpoint of the files was taken, so they cannot be rewound to this message.';

export const failedAs = (code: FailureCode, error: unknown): boolean =>
  error instanceof OperationFailure && error.code === code;

/** Wakes no sandbox, which may have been stopped on purpose, as for its quota. */
export const whileRunning = (sandbox: Sandbox, holder: Executor): Executor => ({
  call: (operation, input, options) =>
    sandbox.state.phase === 'running'
      ? holder.call(operation, input, options)
      : Promise.reject(new SandboxError('The sandbox is not running.')),
});

export class CheckpointFiles {
  readonly #warned = new Set<string>();
  /** Those that the store is still checking. The next one need not send their files again. */
  readonly #underWay = new Set<Delivery>();
  #caughtUp?: Promise<void>;

  constructor(
    private readonly session: Session,
    readonly store: CheckpointStore,
    private readonly services: CheckpointServices,
  ) {}

  /** Later ones sort after it. */
  newId(): string {
    const seq = String(this.session.log.seq).padStart(9, '0');
    return `${seq}-${Date.now().toString(36)}-${newId().slice(0, 4)}`;
  }

  get authorship(): Authorship {
    return { branch: this.session.row.branch, pushes: pushesOf(this.services.database, this.session.id) };
  }

  /** One that exists stays as it is. With `except`, it is taken again but for those paths. */
  async take(holder: Executor, id: string, except?: string[]): Promise<Copying> {
    const options = { signal: AbortSignal.timeout(TIMEOUT_MS) };
    const taken = except
      ? await holder.call(retakeCheckpoint, { id, except, ...this.#terms }, options)
      : await holder.call(takeCheckpoint, { id, ...this.#terms }, options);
    return this.#copyOut(holder, id, taken);
  }

  /** Resolves once the server has it, or has said why not. Fails as `not_found` if the sandbox lacks it too. */
  async copy(executor: Executor, { id, at }: Named): Promise<string | undefined> {
    const stored = await this.#stored(id);
    if (stored) return stored;
    const taken = await executor.call(findCheckpoint, { id, at, ...this.#terms });
    await (await this.#copyOut(executor, id, taken)).checked;
    return this.#stored(id);
  }

  /** Copies what only the sandbox has: those from 0.1.0, and those that a killed server or sandbox left. */
  catchUp(): Promise<void> {
    this.#caughtUp ??= this.#copyAll().catch((error: unknown) => {
      this.#caughtUp = undefined;
      if (!(error instanceof SandboxError) && !this.session.closed)
        logger.warn({ err: error, session: this.session.id }, 'Older checkpoints could not be copied');
    });
    return this.#caughtUp;
  }

  /** Sees to it that the sandbox has the checkpoint, and as the server has it: a command may have changed it there. */
  async bring(executor: Executor, { id, at }: Named): Promise<void> {
    const commit = await this.#stored(id);
    const found = await executor.call(findCheckpoint, { id, at, ...this.#terms }).catch((error: unknown) => {
      if (!commit || !(error instanceof OperationFailure)) throw error;
      return undefined;
    });
    if (commit && commit !== found?.commit) await this.#send(executor, id, { store: this.store, commit });
  }

  /** What a rewind to the checkpoint would do. */
  async preview(checkpoint: Named, signal: AbortSignal): Promise<ChangesSince> {
    const { workspace } = this.session;
    await this.bring(workspace, checkpoint);
    const input = { id: checkpoint.id, againstBase: await this.#againstBase(checkpoint.id), ...this.#terms };
    return this.#withAllOf(workspace, checkpoint.id, () =>
      workspace.call(compareCheckpoint, input, { signal }),
    );
  }

  /** Goes back to the checkpoint's own work, and keeps what others have merged since. */
  async rewind(holder: Executor, checkpoint: Named, undoId: string): Promise<ChangesSince> {
    const { id } = checkpoint;
    await this.bring(holder, checkpoint);
    const input = { id, undoId, againstBase: await this.#againstBase(id), ...this.#terms };
    return this.#withAllOf(holder, id, () => holder.call(restoreCheckpoint, input));
  }

  /** Makes the files exactly those of one of the session's checkpoints, or of another session's. */
  async restore(holder: Executor, id: string, source?: Source): Promise<void> {
    await (source ? this.#send(holder, id, source) : this.bring(holder, { id }));
    const input = { id, undoId: this.newId(), ...this.#terms };
    await this.#withAllOf(holder, id, () => holder.call(restoreCheckpoint, input), source);
  }

  /** Says that these checkpoints have no files, with a notice if it has a text. */
  lose(checkpointIds: string[], reason: string, notice?: string): void {
    const told: EventPayload[] = notice
      ? [{ type: 'notice.posted', level: 'warning', text: `${notice} ${reason}` }]
      : [];
    if (!this.session.closed)
      this.session.log.append(MAIN_AGENT, [{ type: 'checkpoint.lost', checkpointIds, reason }, ...told]);
  }

  get #terms(): StoreTerms {
    return { start: this.session.row.baseCommit, maxBytes: this.services.settings.checkpointMb * MEGABYTE };
  }

  get #limit(): string {
    return `A session's checkpoints are limited to ${this.services.settings.checkpointMb} MB.`;
  }

  async #stored(id: string): Promise<string | undefined> {
    await this.store.settled();
    return (await this.store.holdings()).checkpoints.get(id);
  }

  async #againstBase(id: string): Promise<AgainstBase> {
    const { start } = this.#terms;
    const atStart = { head: start, merging: [], base: start };
    await this.store.settled();
    const [earlier = atStart, latest = atStart] = await Promise.all([
      this.store.positionUpTo(id),
      this.store.positionUpTo(),
    ]);
    return { ...this.authorship, earlier, latest };
  }

  async #copyAll(): Promise<void> {
    const { workspace } = this.session;
    const all = Object.values(readCheckpoints(this.services.database, this.session.id)).flat();
    // Any of them may still be in line to be taken.
    await workspace.settled();
    await this.store.settled();
    const { checkpoints } = await this.store.holdings();
    for (const checkpoint of all.filter(({ id, filesLost }) => !filesLost && !checkpoints.has(id))) {
      if (this.session.closed) return;
      await this.copy(workspace, checkpoint).catch((error: unknown) => {
        if (!failedAs('not_found', error)) throw error;
      });
    }
  }

  /** Only the bytes are waited for, and usually there are none: a message finds the files as the last turn left them. */
  async #copyOut(executor: Executor, id: string, { commit, position }: Taken): Promise<Copying> {
    const mirror = this.services.projects.mirrorOf(this.session.row.projectId);
    const { start } = this.#terms;
    const landed: string[] = [];
    const land = (want: string[], have: string[]): Promise<string> => {
      const file = join(mirror.upstream.scratchFolder, `checkpoint-${newId()}`);
      landed.push(file);
      return this.#download(executor, { want, have }, file).then(() => file);
    };
    const gather = async (): Promise<Delivery | undefined> => {
      const coming = [...this.#underWay];
      const held = await this.store.holdings();
      if (held.checkpoints.get(id) === commit) return undefined;
      const named = [...new Set([start, position?.base].flatMap((base) => base ?? []))];
      const bases = await knownCommits(
        mirror.folder,
        named.filter((base) => !held.bases.includes(base)),
      );
      const pinned = named.filter((base) => [...held.bases, ...bases].includes(base));
      const commits = [...held.checkpoints.values(), ...coming.map((each) => each.commit)];
      const heads = [...held.heads.values()];
      const have = [...pinned, ...commits.slice(-1), ...new Set(heads.slice(-2))];
      const pack = commits.includes(commit) ? undefined : await land([commit], have);
      const delivery = { id, commit, bases, pack, heads: [] };

      const own = position ? headsOf(position).filter((head) => !pinned.includes(head)) : [];
      const unsent = own.filter((head) => !heads.includes(head));
      if (unsent.length === 0) return { ...delivery, heads: own };
      // They would be refused again, after the same wait.
      if (this.#warned.has(NO_HISTORY)) return delivery;
      try {
        return { ...delivery, heads: own, historyPack: await land(unsent, [...have, commit]) };
      } catch (error) {
        if (!(error instanceof OperationFailure)) throw error;
        this.#warn(NO_HISTORY, error);
        return delivery;
      }
    };

    const gathering = gather();
    const checked = gathering
      .then(async (delivery) => {
        if (!delivery) return;
        this.#underWay.add(delivery);
        const adding = this.store.add(delivery).finally(() => this.#underWay.delete(delivery));
        const { dropped, withoutHistory } = await adding;
        if (withoutHistory) this.#warn(NO_HISTORY, withoutHistory);
        if (dropped.length > 0) this.#drop(dropped, id);
      })
      .catch((error: unknown) => {
        if (error instanceof SandboxError) this.#caughtUp = undefined;
        else this.#warn(NOT_COPIED, error);
      })
      .finally(() => Promise.all(landed.map((file) => rm(file, { force: true }))))
      .catch((error: unknown) =>
        logger.warn({ err: error }, 'The copy of a checkpoint could not be recorded'),
      );
    await Promise.allSettled([gathering]);
    return { checked };
  }

  async #download(executor: Executor, input: Record<'want' | 'have', string[]>, file: string): Promise<void> {
    let room = this.#terms.maxBytes;
    const descriptor = openSync(file, 'w', 0o600);
    const onBytes = (bytes: Uint8Array): void => {
      room -= bytes.length;
      if (room < 0) throw new OperationFailure('too_large', this.#limit);
      writeFileSync(descriptor, bytes);
    };
    await executor
      .call(exportObjects, input, { onBytes, signal: AbortSignal.timeout(TIMEOUT_MS) })
      .finally(() => closeSync(descriptor));
  }

  #warn(text: string, cause: unknown): void {
    if (this.#warned.has(text) || this.session.closed) return;
    this.#warned.add(text);
    const why = cutMiddle(messageOf(cause), CAUSE_CHARS);
    this.session.log.notify('warning', `${text} ${why}`);
  }

  #drop(ids: string[], newest: string): void {
    if (this.session.closed) return;
    const { checkpoints } = readCheckpoints(this.services.database, this.session.id);
    const ofMessages = checkpoints.filter(({ id }) => ids.includes(id)).map(({ id }) => id);
    const oldest = `Files can no longer be rewound to the oldest ${ofMessages.length === 1 ? 'checkpoint' : `${ofMessages.length} checkpoints`}.`;
    const notice = ofMessages.includes(newest) ? NOT_TAKEN : oldest;
    this.lose(ids, this.#limit, ofMessages.length > 0 ? notice : undefined);
  }

  /** The sandbox keeps a checkpoint's trees itself, and borrows the files of the session's first commit. */
  async #send(executor: Executor, id: string, { store, commit }: Source): Promise<void> {
    const { start } = this.#terms;
    await this.#import(executor, store.pack([commit], '--filter=blob:none'));
    await this.#import(executor, store.pack(start ? [commit, `^${start}^{tree}`] : [commit]), { id, commit });
  }

  /** Where the workspace's .git has lost what a checkpoint borrowed, the server sends it. */
  async #withAllOf<Result>(
    executor: Executor,
    id: string,
    attempt: () => Promise<Result>,
    source?: Source,
  ): Promise<Result> {
    try {
      return await attempt();
    } catch (error) {
      if (!failedAs('stale', error)) throw error;
      const { store } = source ?? this;
      const commit = source?.commit ?? (await this.copy(executor, { id }));
      if (!commit) throw error;
      const positions = source ? [] : [await store.positionUpTo(id), await store.positionUpTo()];
      const commits = positions.flatMap((position) =>
        position ? [...headsOf(position), position.base ?? ''] : [],
      );
      await this.#import(executor, store.pack([commit, ...(await knownCommits(store.folder, commits))]));
      return attempt();
    }
  }

  async #import(
    executor: Executor,
    body: AsyncGenerator<Buffer>,
    checkpoint?: Record<'id' | 'commit', string>,
  ): Promise<void> {
    await executor
      .call(importObjects, { checkpoint, ...this.#terms }, { body })
      .finally(() => body.return(undefined));
  }
}
