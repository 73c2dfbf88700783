import { closeSync, createReadStream, openSync, writeFileSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { z } from 'zod';
import {
  addBaseFiles,
  checkpointBase,
  compareCheckpoint,
  exportCheckpoint,
  importCheckpoint,
  readCheckpointFile,
  restoreCheckpoint,
  type StoreTerms,
  takeCheckpoint,
} from '@/lib/executor/checkpoints';
import { OperationFailure } from '@/lib/executor/operation';
import type { ChangesSince } from '@/lib/protocol/checkpoints';
import { newId } from '@/server/platform/ids';
import type { Settings } from '@/server/platform/settings';
import type { Projects } from '@/server/projects/projects';
import { limited } from '@/server/sandbox/download';
import type { Executor } from '@/server/sandbox/sandbox';
import type { Session } from '@/server/session/session';

export interface FileAtCheckpoint {
  kind: 'file' | 'executable' | 'symlink';
  /** Of a symlink, its target. */
  bytes: Buffer<ArrayBuffer>;
}

/** What an export may hold: the store's share, and the files of the base commit if it was sent those. */
const EXPORT_MARGIN_BYTES = 4 * 1024 ** 3;

/** The files of one session's checkpoints. They are in its sandbox, also in plan mode in the writable one. */
export class CheckpointFiles {
  constructor(
    private readonly session: Session,
    private readonly services: { settings: Settings; projects: Projects },
  ) {}

  /** Later ones sort after it. */
  newId(): string {
    return `${String(this.session.log.seq).padStart(9, '0')}-${newId().slice(0, 8)}`;
  }

  /** Gives the ids of those that went to make room. */
  async take(holder: Executor, id: string, signal: AbortSignal): Promise<string[]> {
    return (await holder.call(takeCheckpoint, { id, ...this.#terms }, { signal })).dropped;
  }

  /** The files that differ between the checkpoint and now. */
  async changesSince(id: string, signal?: AbortSignal): Promise<ChangesSince> {
    return this.session.workspace.call(compareCheckpoint, { id, ...this.#terms }, { signal });
  }

  /** `path` is from the root of the workspace. Gives nothing if the checkpoint has no such file. */
  async read(
    id: string,
    path: string,
    maxBytes: number,
    signal?: AbortSignal,
  ): Promise<FileAtCheckpoint | undefined> {
    const { workspace } = this.session;
    await workspace.settled(signal);
    const chunks: Uint8Array[] = [];
    const onBytes = limited(maxBytes, path, (chunk) => chunks.push(chunk));
    const { kind } = await this.#withBase(workspace, () =>
      workspace.call(readCheckpointFile, { id, path, maxBytes }, { signal, onBytes }),
    );
    return kind ? { kind, bytes: Buffer.concat(chunks) } : undefined;
  }

  restore(holder: Executor, id: string, undoId: string): Promise<z.infer<typeof restoreCheckpoint.output>> {
    return this.#withBase(holder, () => holder.call(restoreCheckpoint, { id, undoId, ...this.#terms }));
  }

  /** Makes another session's workspace what this one's was at the checkpoint. */
  async copyTo(fork: CheckpointFiles, holder: Executor, id: string): Promise<void> {
    const { workspace } = this.session;
    await workspace.settled();
    const folder = await mkdtemp(join(tmpdir(), 'berth-fork-'));
    const pack = join(folder, 'pack');
    const file = openSync(pack, 'w');
    try {
      const maxBytes = this.#terms.maxBytes + EXPORT_MARGIN_BYTES;
      const onBytes = limited(maxBytes, 'the checkpoint', (chunk) => writeFileSync(file, chunk));
      const { commit } = await workspace.call(exportCheckpoint, { id }, { onBytes });
      const { base } = await workspace.call(checkpointBase, {});
      const copyId = fork.newId();
      await fork.session.workspace.ready();
      const body = createReadStream(pack);
      await holder
        .call(importCheckpoint, { id: copyId, commit, ...fork.#terms }, { body })
        .finally(() => body.destroy());
      if (base && base !== fork.#terms.base) await fork.#sendBase(holder, base);
      await fork.restore(holder, copyId, fork.newId());
    } finally {
      closeSync(file);
      await rm(folder, { recursive: true, force: true });
    }
  }

  get #terms(): StoreTerms {
    return { base: this.session.row.baseCommit, maxBytes: this.services.settings.checkpointMb * 1024 ** 2 };
  }

  /** Where the workspace's .git no longer has the files that the store did not copy, the mirror does. */
  async #withBase<Result>(executor: Executor, attempt: () => Promise<Result>): Promise<Result> {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof OperationFailure && error.code === 'stale')) throw error;
      const { base } = await executor.call(checkpointBase, {});
      if (!base) throw error;
      await this.#sendBase(executor, base);
      return attempt();
    }
  }

  async #sendBase(executor: Executor, commit: string): Promise<void> {
    const body = this.services.projects.packOfBase(this.session.row.projectId, commit);
    await executor.call(addBaseFiles, this.#terms, { body }).finally(() => body.return(undefined));
  }
}
