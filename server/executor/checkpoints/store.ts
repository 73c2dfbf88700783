// The git directory that holds checkpoints in the sandbox: one commit and one ref for each.
import { existsSync } from 'node:fs';
import { mkdir, readdir, rename, rm, writeFile } from 'node:fs/promises';
import pLimit from 'p-limit';
import type { Manifest, StoreTerms } from '@/lib/executor/checkpoints';
import { OperationFailure } from '@/lib/executor/operation';
import { BORROWING, git, linesOf, raw, resolve, STORE } from './git';
import { filesIn, GITLINK, setEntries, writeTree } from './trees';

/** Where a restore prepares its files. It is in the workspace because a rename cannot cross mounts. */
export const STAGING = '.berth-rewind';

const REFS = 'refs/checkpoints';
/** It is written last. */
const MADE = 'base';
/** Outranks the repository's .gitattributes, so that bytes are stored and restored as they are. */
const NO_CONVERSION = '* -text -eol -crlf -filter -ident -working-tree-encoding\n';

const refOf = (id: string): string => `${REFS}/${id}`;

/** Work on the store takes turns, and is not cancelled once it has begun. */
export const inTurn = pLimit(1);

export async function openStore({ start }: StoreTerms): Promise<void> {
  const isThere = [MADE, 'HEAD', 'objects', 'refs'].every((name) => existsSync(`${STORE}/${name}`));
  // A command may have deleted any part of it.
  if (!isThere || (await resolve(['HEAD^{tree}'])).includes(undefined)) return createStore(start);
  // Only a sandbox that was killed leaves these.
  const refs = await readdir(`${STORE}/${REFS}`).catch(() => []);
  const refLocks = refs.filter((name) => name.endsWith('.lock')).map(refOf);
  const locks = ['index.lock', 'HEAD.lock', 'packed-refs.lock', ...refLocks];
  await Promise.all(locks.map((name) => rm(`${STORE}/${name}`, { force: true })));
}

export async function initRepository(folder: string): Promise<void> {
  await rm(folder, { recursive: true, force: true });
  await mkdir(`${folder}/info`, { recursive: true });
  await git(['init', '--quiet', '--template='], { env: { GIT_DIR: folder } });
  await writeFile(`${folder}/info/attributes`, NO_CONVERSION);
}

/** Files that the index knows by their hash are not copied until they change. */
async function createStore(start: string | null): Promise<void> {
  await initRepository(STORE);
  const files = await filesIn(start ?? undefined, BORROWING).catch(() => []);
  await setEntries(files.filter(({ mode }) => mode !== GITLINK));
  await commitIndex({ uncovered: [] });
  await writeFile(`${STORE}/${MADE}`, '');
}

export async function commitTree(tree: string, manifest?: Manifest): Promise<string> {
  const parents = [manifest?.extra, manifest?.merge?.staged].flatMap((id) => (id ? ['-p', id] : []));
  return (
    await git(['commit-tree', ...parents, tree], { input: raw(JSON.stringify(manifest ?? {})) })
  ).trim();
}

/** HEAD follows the index, which keeps `git status` short. */
export async function commitIndex(manifest: Manifest): Promise<string> {
  const commit = await commitTree(await writeTree(), manifest);
  await writeFile(`${STORE}/HEAD.lock`, `${commit}\n`);
  await rename(`${STORE}/HEAD.lock`, `${STORE}/HEAD`);
  return commit;
}

export async function keep(id: string, commit: string): Promise<void> {
  await git(['update-ref', refOf(id), commit]);
}

export async function commitOf(id: string): Promise<string | undefined> {
  return (await resolve([`${refOf(id)}^{commit}`]).catch(() => []))[0];
}

export async function requireCheckpoint(id: string): Promise<string> {
  const commit = await commitOf(id);
  if (commit) return commit;
  throw new OperationFailure('not_found', "This checkpoint's files are not in the sandbox any more.");
}

export const missingObjects = (): OperationFailure =>
  new OperationFailure('stale', "Some of this checkpoint's files are missing from the sandbox.");

export async function requireObjects(ids: string[]): Promise<void> {
  if (ids.length > 0 && (await resolve(ids, BORROWING)).includes(undefined)) throw missingObjects();
}

/** Removes what no checkpoint needs, if the store is too large. Says whether it fits then. */
export async function tidy({ maxBytes }: StoreTerms): Promise<boolean> {
  const fits = async (): Promise<boolean> =>
    Number(/(\d+) kilobytes/.exec(await git(['count-objects']))?.[1]) * 1024 <= maxBytes;
  if (await fits()) return true;
  await git(['prune', '--expire=now']);
  return fits();
}

/** Drops the oldest checkpoints until the store fits. The server sends one back when it is wanted. */
export async function makeRoom(terms: StoreTerms): Promise<void> {
  while (!(await tidy(terms))) {
    const refs = (await git(['for-each-ref', '--format=%(refname)', REFS])).split('\n').slice(0, -1);
    if (refs.length <= 1) {
      // A new store sees that before it copies any.
      await rm(STORE, { recursive: true, force: true });
      throw new OperationFailure(
        'no_space',
        `A session's checkpoints are limited to ${terms.maxBytes / 2 ** 20} MB.`,
      );
    }
    const oldest = refs.slice(0, Math.ceil(refs.length / 8));
    await git(['update-ref', '--stdin'], { input: linesOf(oldest.map((ref) => `delete ${ref}`)) });
  }
}
