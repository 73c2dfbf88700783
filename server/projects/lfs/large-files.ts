// Large files travel between the remote and a workspace by way of the mirror's store.
import { createReadStream, existsSync } from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { join } from 'node:path';
import { writeFile } from '@/lib/executor/files';
import { OperationFailure } from '@/lib/executor/operation';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { findCommit } from '@/server/projects/mirror-contents';
import type { Mirror, ProjectMirror } from '@/server/projects/upstream';
import { MEGABYTE, readScript, runScript, saveFile } from '@/server/projects/workspace-script';
import { downloadFile } from '@/server/sandbox/download';
import type { Executor } from '@/server/sandbox/sandbox';
import { type Direction, endpointOf, exchangeObjects, lfsRemoteOf } from './batch';
import { type Pointer, pointersIn, usesLfs } from './pointers';
import { lfsFailure, objectPath, storeObject } from './store';

const MAX_TRANSFER_BYTES = 10 * 1024 * MEGABYTE;

/** The sandbox cannot download an object, so one that it lacks stays a pointer and fails no command. */
export const ENABLE_LFS = `
if command -v git-lfs >/dev/null; then
  git config filter.lfs.process 'git-lfs filter-process'
  git config filter.lfs.clean 'git-lfs clean -- %f'
  git config filter.lfs.smudge 'git-lfs smudge -- %f'
  git config filter.lfs.required true
  git config lfs.skipdownloaderrors true
fi`;

const LIST_OBJECTS = `
cd "$FOLDER"; cd "$(git rev-parse --git-common-dir)"; pwd
if [ -d lfs/objects ]; then find lfs/objects -type f -printf '%f\\n'; fi
`;

const FILL_IN = `
cd "$FOLDER"
command -v git-lfs >/dev/null || { echo 'The sandbox has no git-lfs.'; exit 1; }
${ENABLE_LFS}
if git rev-parse --quiet --verify HEAD >/dev/null; then git lfs checkout; fi
`;

async function objectsIn(
  executor: Executor,
  folder: string,
): Promise<{ gitFolder: string; oids: Set<string> }> {
  const script = {
    text: LIST_OBJECTS,
    env: { FOLDER: folder },
    failure: 'Its LFS objects could not be listed.',
  };
  const [gitFolder = '', ...oids] = (await readScript(executor, script)).split('\n');
  return { gitFolder, oids: new Set(oids) };
}

function requireWithinLimit(pointers: Pointer[]): void {
  if (pointers.reduce((sum, { size }) => sum + size, 0) > MAX_TRANSFER_BYTES) {
    throw lfsFailure('The LFS objects are over the limit of 10 GB for one transfer.');
  }
}

async function exchange(
  mirror: Mirror | ProjectMirror,
  direction: Direction,
  pointers: Pointer[],
  { commit, branch }: { commit: string; branch?: string },
): Promise<void> {
  if (pointers.length === 0) return;
  // A session must not be able to choose where the server sends files.
  const settings = 'defaultBranch' in mirror ? await findCommit(mirror.folder, mirror.defaultBranch) : commit;
  const server = await lfsRemoteOf(mirror, settings);
  if (!server) {
    if (direction === 'upload') return;
    throw lfsFailure('The project has no remote to fetch LFS objects from.');
  }
  if (server.remote.protocol !== 'file') {
    return exchangeObjects(mirror, await endpointOf(mirror, server, direction), direction, pointers, branch);
  }
  const { url } = server.remote;
  const theirs = existsSync(join(url, '.git')) ? join(url, '.git') : url;
  const [from, to] = direction === 'download' ? [theirs, mirror.folder] : [mirror.folder, theirs];
  const present = pointers.filter((pointer) => existsSync(objectPath(from, pointer)));
  for (const pointer of present)
    await storeObject(to, pointer, (file) => copyFile(objectPath(from, pointer), file));
  if (present.length < pointers.length) throw lfsFailure(`${url} lacks some of its LFS objects.`);
}

/** Gives the repository at `folder` in the sandbox the large files of a commit, as far as they can be had. */
export async function bringLargeFiles(
  executor: Executor,
  mirror: Mirror,
  commit: string,
  folder = WORKSPACE,
): Promise<void> {
  if (!(await usesLfs(mirror.folder, commit))) return;
  const { gitFolder, oids } = await objectsIn(executor, folder);
  const wanted = (await pointersIn(mirror.folder, [`${commit}^{tree}`])).filter(({ oid }) => !oids.has(oid));
  requireWithinLimit(wanted);
  const isStored = (pointer: Pointer): boolean => existsSync(objectPath(mirror.folder, pointer));
  try {
    await exchange(
      mirror,
      'download',
      wanted.filter((pointer) => !isStored(pointer)),
      { commit },
    );
  } finally {
    for (const pointer of wanted.filter(isStored)) {
      const body = createReadStream(objectPath(mirror.folder, pointer));
      await executor
        .call(writeFile, { path: objectPath(gitFolder, pointer) }, { body })
        .finally(() => body.destroy());
    }
    await runScript(executor, {
      text: FILL_IN,
      env: { FOLDER: folder },
      failure: 'They could not be written.',
    });
  }
}

/** Gives nothing if the workspace lacks it. */
export async function readLargeFile(executor: Executor, pointer: Pointer): Promise<Buffer | undefined> {
  try {
    const path = objectPath(`${WORKSPACE}/.git`, pointer);
    return (await downloadFile(executor, { path, maxBytes: pointer.size })).bytes;
  } catch (error) {
    if (error instanceof OperationFailure) return undefined;
    throw error;
  }
}

/** Uploads the objects that the new commits in `outgoing`, a repository on the server, point to. */
export async function publishLargeFiles(
  executor: Executor,
  mirror: ProjectMirror,
  outgoing: string,
  push: { commit: string; branch: string },
): Promise<void> {
  const found = await pointersIn(outgoing, [push.commit, '--not', '--alternate-refs']);
  if (found.length === 0) return;
  const { gitFolder, oids } = await objectsIn(executor, WORKSPACE);
  const isAtHand = (pointer: Pointer): boolean =>
    oids.has(pointer.oid) || existsSync(objectPath(mirror.folder, pointer));
  const missing = found.find((pointer) => !isAtHand(pointer));
  // Elsewhere, a file that looks like a pointer is only text.
  if (missing && (await usesLfs(outgoing, push.commit))) {
    const name = missing.oid.slice(0, 12);
    throw lfsFailure(
      `A commit points to the LFS object ${name}, which the workspace lacks. Nothing was pushed.`,
    );
  }
  const pointers = found.filter(isAtHand);
  requireWithinLimit(pointers);
  for (const pointer of pointers) {
    await storeObject(mirror.folder, pointer, (file) =>
      saveFile(executor, objectPath(gitFolder, pointer), {
        file,
        maxBytes: pointer.size,
        what: 'An LFS object',
      }),
    );
  }
  await exchange(mirror, 'upload', pointers, push);
}
