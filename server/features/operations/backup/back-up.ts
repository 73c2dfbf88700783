import { once } from 'node:events';
import { mkdir, open, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { PassThrough, type Writable } from 'node:stream';
import { Worker } from 'node:worker_threads';
import { packFiles } from '@/lib/executor/backup';
import { messageOf } from '@/lib/protocol/errors';
import { cutMiddle } from '@/lib/text/cut';
import { type Database, DATABASE_FILE, peekAtDatabase } from '@/server/db/database';
import { packageFile } from '@/server/platform/package-files';
import type { Settings } from '@/server/platform/settings';
import { KEY_FILE } from '@/server/platform/vault';
import { archiveNames, ARCHIVES_FOLDER } from '@/server/projects/archives';
import { limited } from '@/server/sandbox/download';
import type { Sandboxes } from '@/server/sandbox/sandboxes';
import { type Manifest, REPOSITORY_FOLDERS } from './format';
import { allSessionIds, workspacePlace } from './workspace-places';
import { BackupWriter } from './writer';

/** An executor words the notes, and the manifest has a limit. */
const NOTE_CHARS = 2000;
const WORKSPACE_LIMIT_MS = 60 * 60_000;
/** The executor is not trusted to stop. This is far over the quota, which a workspace can outgrow. */
const QUOTAS_PER_WORKSPACE = 4;

export interface BackupSources {
  settings: Pick<Settings, 'dataDir' | 'workspaceMb' | 'checkpointMb'>;
  database: Database;
  sandboxes: Pick<Sandboxes, 'get'>;
}

/**
 * Writes a backup's tar archive while sessions work on. The database comes first, so the files are at least as
 * new as the log that speaks of them. One may run at a time.
 */
export async function backUp(sources: BackupSources, output: Writable, signal: AbortSignal): Promise<void> {
  const { dataDir } = sources.settings;
  const writer = await BackupWriter.start(output, signal);
  const sessionIds = await addDatabase(writer, sources);
  const key = join(dataDir, KEY_FILE);
  if (!(await addFile(writer, KEY_FILE, key))) throw new Error(`${key} is missing.`);
  await addRepositories(writer, dataDir);

  const notes: Pick<Manifest, 'missing' | 'warnings'> = { missing: [], warnings: [] };
  for (const sessionId of sessionIds) {
    try {
      const text = await addWorkspace(writer, sources, sessionId, signal);
      if (text) notes.warnings.push({ sessionId, text: cutMiddle(text, NOTE_CHARS) });
    } catch (error) {
      // One broken sandbox must not cost everybody else their backup.
      signal.throwIfAborted();
      notes.missing.push({ sessionId, text: cutMiddle(messageOf(error), NOTE_CHARS) });
    }
  }
  await writer.finish({ sessions: sessionIds.length, ...notes });
}

/** Gives the sessions in the copy. */
async function addDatabase(writer: BackupWriter, { settings, database }: BackupSources): Promise<string[]> {
  const scratch = join(settings.dataDir, 'backup-scratch');
  const copy = join(scratch, DATABASE_FILE);
  const clear = (): Promise<void> => rm(scratch, { recursive: true, force: true });
  try {
    await clear();
    await mkdir(scratch, { mode: 0o700 });
    const workerData = { file: database.$client.name, copy };
    await once(new Worker(packageFile('dist', 'copy-database.js'), { workerData }), 'exit').catch(
      (cause: unknown) => {
        throw new Error(`The database could not be copied to ${scratch}: ${messageOf(cause)}.`, { cause });
      },
    );
    const copied = peekAtDatabase(scratch);
    const sessionIds = allSessionIds(copied);
    copied.$client.close();
    await addFile(writer, DATABASE_FILE, copy);
    return sessionIds;
  } finally {
    await clear();
  }
}

/** Gives any warnings. A session may be archived, unpacked or deleted meanwhile, and is then looked for again. */
async function addWorkspace(
  writer: BackupWriter,
  sources: BackupSources,
  sessionId: string,
  signal: AbortSignal,
): Promise<string | undefined> {
  const { database, settings } = sources;
  const place = workspacePlace(database, sessionId);
  if (!place) return undefined;
  const moved = (): boolean => workspacePlace(database, sessionId)?.checkedOut !== place.checkedOut;
  const { archived, restored } = archiveNames(sessionId);

  if (place.checkedOut) {
    const name = `${ARCHIVES_FOLDER}/${restored}`;
    const warnings = await addSandbox(writer, sources, name, place.sandboxId, signal).catch(
      (error: unknown) => {
        if (!moved()) throw error;
        return undefined;
      },
    );
    if (!moved()) return warnings;
    writer.makeVoid(name);
  } else {
    for (const name of [archived, restored].map((file) => `${ARCHIVES_FOLDER}/${file}`))
      if (await addFile(writer, name, join(settings.dataDir, name))) return undefined;
    if (!moved()) return undefined;
  }
  return addWorkspace(writer, sources, sessionId, signal);
}

/** Reads in the read-only scope, which wakes nothing of the session's and does not queue for a place. */
async function addSandbox(
  writer: BackupWriter,
  { sandboxes, settings }: BackupSources,
  name: string,
  sandboxId: string,
  cancelled: AbortSignal,
): Promise<string> {
  const sandbox = sandboxes.get(sandboxId, 'read-only');
  const wasRunning = sandbox.state.phase === 'running';
  const over = new AbortController();
  const signal = AbortSignal.any([cancelled, over.signal]);
  const timer = setTimeout(() => over.abort(new Error('It took more than an hour.')), WORKSPACE_LIMIT_MS);
  const pipeTo = new PassThrough({ highWaterMark: 2 ** 20 });
  const maxBytes = QUOTAS_PER_WORKSPACE * (settings.workspaceMb + settings.checkpointMb) * 2 ** 20;
  const onBytes = limited(maxBytes, 'its files', () => {});
  const packing = sandbox.call(packFiles, {}, { signal, onBytes, pipeTo });
  packing.then(
    () => pipeTo.end(),
    (error: Error) => pipeTo.destroy(error),
  );
  try {
    await writer.add(name, pipeTo);
    return (await packing).warnings;
  } finally {
    clearTimeout(timer);
    over.abort();
    await packing.catch(() => {});
    if (!wasRunning && sandbox.idleSince !== undefined) await sandbox.stop('The backup has read it.');
  }
}

// Copies files of a data folder that a server may be changing.

const UNFINISHED = /\.lock$|^objects\/.*\/\.?tmp[-_]/;

function unlessGone(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ENOENT') throw error;
}

/** Gives false if there is no such file. */
async function addFile(writer: BackupWriter, name: string, path: string): Promise<boolean> {
  const handle = await open(path).catch(unlessGone);
  if (handle) await writer.add(name, handle.createReadStream());
  return handle !== undefined;
}

async function addRepositories(writer: BackupWriter, dataDir: string): Promise<void> {
  for (const folder of REPOSITORY_FOLDERS) {
    const names = (await readdir(join(dataDir, folder)).catch(unlessGone)) ?? [];
    for (const name of names)
      if (name.endsWith('.git')) await addRepository(writer, dataDir, `${folder}/${name}`);
  }
}

/**
 * Git writes objects before the refs to them, and a packed copy before it deletes a loose one. Reading in the
 * opposite order, until no new object appears, gives a whole repository even during a fetch or a repack.
 */
async function addRepository(writer: BackupWriter, dataDir: string, name: string): Promise<void> {
  const folder = join(dataDir, name);
  const seen = new Set<string>();
  const addNew = async (under: string, skipped?: string): Promise<boolean> => {
    const files = (await filesIn(folder, under, skipped)).filter((file) => !seen.has(file));
    for (const file of files) {
      seen.add(file);
      if (!UNFINISHED.test(file)) await addFile(writer, `${name}/${file}`, join(folder, file));
    }
    return files.length > 0;
  };
  await addNew('refs');
  await addNew('', 'objects');
  while (await addNew('objects'));
}

async function filesIn(root: string, under: string, skipped?: string): Promise<string[]> {
  const entries = (await readdir(join(root, under), { withFileTypes: true }).catch(unlessGone)) ?? [];
  const files: string[][] = [];
  for (const entry of entries) {
    const path = join(under, entry.name);
    if (entry.isFile()) files.push([path]);
    else if (entry.isDirectory() && path !== skipped) files.push(await filesIn(root, path));
  }
  return files.flat();
}
