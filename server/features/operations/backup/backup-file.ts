import { once } from 'node:events';
import { statSync } from 'node:fs';
import { open, rename, rm } from 'node:fs/promises';
import { PassThrough, type Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { constants, createGzip } from 'node:zlib';
import { messageOf } from '@/lib/protocol/errors';
import { newId } from '@/server/platform/ids';
import type { Manifest } from './format';
import { readBackup } from './reader';

/** Writes a backup's tar archive to `output`, and leaves that open. */
export type BackupSource = (output: Writable, signal: AbortSignal) => Promise<void>;

/** Compresses a backup into `destination`, and checks it on the way as a restore would. */
export async function sendBackup(
  source: BackupSource,
  destination: Writable,
  cancelled: AbortSignal,
): Promise<Manifest> {
  const failed = new AbortController();
  const signal = AbortSignal.any([cancelled, failed.signal]);
  const tar = new PassThrough();
  const gzip = createGzip({ level: constants.Z_BEST_SPEED, chunkSize: 2 ** 18 });
  async function* alsoCompressed(): AsyncGenerator<Uint8Array> {
    for await (const bytes of tar) {
      if (!gzip.write(bytes)) await once(gzip, 'drain', { signal });
      yield bytes;
    }
    gzip.end();
  }
  const writing = pipeline(gzip, destination, { signal }).catch((cause: unknown) => {
    throw new Error(`The backup could not be written: ${messageOf(cause)}.`, { cause });
  });
  const making = source(tar, signal).then(() => void tar.end());
  try {
    const [{ manifest }] = await Promise.all([readBackup(alsoCompressed()), making, writing]);
    return manifest;
  } catch (error) {
    const cause: unknown = cancelled.aborted ? cancelled.reason : error;
    failed.abort(error);
    tar.destroy();
    await Promise.allSettled([making, writing]);
    throw cause;
  }
}

/** The file appears whole or not at all, and only its owner can read it. */
export async function saveBackup(source: BackupSource, file: string, signal: AbortSignal): Promise<Manifest> {
  const there = statSync(file, { throwIfNoEntry: false });
  // An empty one comes from mktemp.
  if (there && !(there.isFile() && there.size === 0))
    throw new Error(`${file} exists, and a backup replaces nothing. Name a new file.`);
  const draft = `${file}.${newId().slice(0, 8)}.part`;
  const handle = await open(draft, 'wx', 0o600).catch((cause: NodeJS.ErrnoException) => {
    const problem = cause.code === 'ENOENT' ? 'its folder does not exist' : messageOf(cause);
    throw new Error(`${file} cannot be written: ${problem}. Name a file in a folder that you can write to.`);
  });
  try {
    const manifest = await sendBackup(source, handle.createWriteStream({ flush: true }), signal);
    await rename(draft, file);
    return manifest;
  } finally {
    await rm(draft, { force: true });
  }
}
