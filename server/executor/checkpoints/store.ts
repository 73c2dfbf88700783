// The git directory that holds checkpoints: one parentless commit and one ref for each.
import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import type { StoreTerms } from '@/lib/executor/checkpoints';
import { OperationFailure } from '@/lib/executor/operation';
import { BORROWING, entriesOf, git, listOf, STORE } from './git';

/** Where a restore prepares its files. It is in the workspace because a rename cannot cross mounts. */
export const STAGING = '.berth-rewind';

const REFS = 'refs/checkpoints';
const BASE_FILE = `${STORE}/base`;
/** Outranks the repository's .gitattributes, so that bytes are stored and restored as they are. */
const NO_CONVERSION = '* -text -eol -crlf -filter -ident -working-tree-encoding\n';

const refOf = (id: string): string => `${REFS}/${id}`;

let queue: Promise<unknown> = Promise.resolve();

/** Work on the store takes turns, and is not cancelled once it has begun. */
export function inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
  const result = queue.then(work);
  queue = result.catch(() => {});
  return result;
}

export async function openStore({ base }: StoreTerms): Promise<void> {
  if (!existsSync(BASE_FILE)) return createStore(base);
  // Only a sandbox that was killed leaves these.
  const refs = await readdir(`${STORE}/${REFS}`).catch(() => []);
  const refLocks = refs.filter((name) => name.endsWith('.lock')).map(refOf);
  const locks = ['index.lock', 'HEAD.lock', 'packed-refs.lock', ...refLocks];
  await Promise.all(locks.map((name) => rm(`${STORE}/${name}`, { force: true })));
}

/** Files that the index knows by their hash are not copied until they change. */
async function createStore(base: string | null): Promise<void> {
  await removeStore();
  await mkdir(`${STORE}/info`, { recursive: true });
  await git(['init', '--quiet', '--template=']);
  await writeFile(`${STORE}/info/attributes`, NO_CONVERSION);
  const listing = base ? await git(['ls-tree', '-r', '-z', base], { env: BORROWING }).catch(() => '') : '';
  const files = entriesOf(listing).filter((entry) => !entry.startsWith('160000'));
  await git(['update-index', '-z', '--index-info'], { input: listOf(files) });
  await commitIndex('[]');
  await writeFile(BASE_FILE, (listing && base) || '');
}

const removeStore = (): Promise<void> => rm(STORE, { recursive: true, force: true });

export async function baseOfStore(): Promise<string | null> {
  return (await readFile(BASE_FILE, 'utf8').catch(() => '')) || null;
}

/** HEAD follows the index, which keeps `git status` short. */
export async function commitIndex(message: string): Promise<string> {
  const tree = (await git(['write-tree', '--missing-ok'])).trim();
  const input = Buffer.from(message).toString('latin1');
  const commit = (await git(['commit-tree', tree], { input })).trim();
  await writeFile(`${STORE}/HEAD.lock`, `${commit}\n`);
  await rename(`${STORE}/HEAD.lock`, `${STORE}/HEAD`);
  return commit;
}

export async function keep(id: string, commit: string): Promise<void> {
  await git(['update-ref', refOf(id), commit]);
}

export async function findCheckpoint(id: string): Promise<string | undefined> {
  const found = git(['rev-parse', '--quiet', '--verify', `${refOf(id)}^{commit}`]);
  return found.then((commit) => commit.trim()).catch(() => undefined);
}

export async function requireCheckpoint(id: string): Promise<string> {
  const commit = await findCheckpoint(id);
  if (commit) return commit;
  throw new OperationFailure('not_found', "This checkpoint's files are not in the sandbox any more.");
}

/** Gives their sizes. */
export async function requireBlobs(blobs: string[]): Promise<number[]> {
  const input = blobs.map((blob) => `${blob}\n`).join('');
  const sizes = await git(['cat-file', '--batch-check=%(objectsize)'], { input, env: BORROWING });
  if (!sizes.includes('missing')) return sizes.split('\n', blobs.length).map(Number);
  throw new OperationFailure('stale', "Some of this checkpoint's files are missing from the sandbox.");
}

/** Removes what no checkpoint needs, if the store is too large. Says whether it fits then. */
export async function tidy({ maxBytes }: StoreTerms): Promise<boolean> {
  const fits = async (): Promise<boolean> =>
    Number(/(\d+) kilobytes/.exec(await git(['count-objects']))?.[1]) * 1024 <= maxBytes;
  if (await fits()) return true;
  await git(['prune', '--expire=now']);
  return fits();
}

/** Drops the oldest checkpoints until the store fits, and gives their ids. */
export async function makeRoom(terms: StoreTerms): Promise<string[]> {
  const dropped: string[] = [];
  while (!(await tidy(terms))) {
    const ids = (await git(['for-each-ref', '--format=%(refname:lstrip=2)', REFS])).split('\n').slice(0, -1);
    if (ids.length <= 1) {
      // The present files alone are too much. A new store sees that before it copies any.
      await removeStore();
      return [...dropped, ...ids];
    }
    const oldest = ids.slice(0, Math.ceil(ids.length / 8));
    await git(['update-ref', '--stdin'], { input: oldest.map((id) => `delete ${refOf(id)}\n`).join('') });
    dropped.push(...oldest);
  }
  return dropped;
}
