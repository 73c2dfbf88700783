// Reads a mirror. What a person or a repository chose reaches git on standard input, never as an argument.
import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import { commitFact } from './commit-facts';
import { GitError, gitBytes, gitLines } from './git';

export interface Overview {
  /** Top-level names; a folder's ends with a slash. */
  names: string[];
  /** Newest first, each as `SHORT_HASH subject`. */
  commits: string[];
}

const RECENT_COMMITS = 10;
const COMMIT_CHARACTERS = 200;
const MAX_CONFIG_BYTES = 1024 * 1024;
const BLOB_HEADER_BYTES = 100;
/** What git allows in no ref's name, and would read as an expression such as `main~2`. */
const REVISION_SYNTAX = /[\p{Cc} ~^:?*[\\]|\.\.|@\{/u;

export function listBranches(folder: string): Promise<string[]> {
  const format = '--format=%(refname:lstrip=2)';
  return gitLines(['for-each-ref', '--sort=-committerdate', format, 'refs/heads'], { folder });
}

/** The commit of a branch, else of a tag, else with this full or shortened hash. */
export async function findCommit(folder: string, ref: string): Promise<string | undefined> {
  if (REVISION_SYNTAX.test(ref)) return undefined;
  const names = [`refs/heads/${ref}`, `refs/tags/${ref}`];
  if (/^([0-9a-f]{4,64}$|refs\/(heads|tags)\/)/i.test(ref)) names.push(ref);
  const input = names.map((name) => `${name}^{commit}\n`).join('');
  const answers = await gitLines(['cat-file', '--batch-check=%(objectname)'], { folder, input });
  return answers.find((answer) => /^[0-9a-f]+$/.test(answer));
}

/** Those of the full hashes that name a commit here. */
export async function knownCommits(folder: string, ids: string[]): Promise<string[]> {
  const input = ids.flatMap((id) => (/^[0-9a-f]{40}$/.test(id) ? [`${id}\n`] : [])).join('');
  if (input === '') return [];
  const answers = await gitLines(['cat-file', '--batch-check=%(objectname) %(objecttype)'], {
    folder,
    input,
  });
  return answers.flatMap((answer) => /^(\w+) commit$/.exec(answer)?.[1] ?? []);
}

/** Keeps a commit after a force-push has abandoned it. Gives the ref that does. */
export async function pinCommit(folder: string, commit: string): Promise<string> {
  const ref = `refs/berth/bases/${commit}`;
  await gitLines(['update-ref', ref, commit], { folder });
  return ref;
}

const mergedRefs = (branch: string): string =>
  `refs/berth/merged/${createHash('sha256').update(branch).digest('hex').slice(0, 32)}`;

/** Notes that a session took in this tip of a branch, so that it shows if a force-push drops it. */
export async function pinMerged(folder: string, branch: string, commit: string): Promise<void> {
  await gitLines(['update-ref', `${mergedRefs(branch)}/${commit}`, commit], { folder });
}

/** `published` are the tips of the remote's branches and tags, and `merged` those of `branch` that sessions took in. */
export async function listTips(
  folder: string,
  branch: string,
): Promise<{ published: string[]; merged: string[] }> {
  const args = [
    'for-each-ref',
    '--format=%(objectname) %(refname)',
    'refs/heads',
    'refs/tags',
    mergedRefs(branch),
  ];
  const lines = await gitLines(args, { folder });
  const tips = (merged: boolean): string[] =>
    lines
      .filter((line) => line.includes(' refs/berth/') === merged)
      .map((line) => line.slice(0, line.indexOf(' ')));
  return { published: tips(false), merged: tips(true) };
}

/** How many commits of `tip` are not in the history of `others`, which need not be here. */
export async function countBeyond(folder: string, tip: string, others: string[]): Promise<number> {
  const input = [tip, ...(await knownCommits(folder, others)).map((id) => `^${id}`), ''].join('\n');
  return Number((await gitLines(['rev-list', '--count', '--stdin'], { folder, input }))[0]);
}

/** A file in git's own format, such as `.gitmodules`. One that is absent or malformed has no entries. */
export async function configIn(folder: string, commit: string, file: string): Promise<Map<string, string>> {
  const args = ['config', '--no-includes', '--null', '--list', `--blob=${commit}:${file}`];
  const listing = await gitBytes(args, { folder }, MAX_CONFIG_BYTES).catch((error: unknown) => {
    if (error instanceof GitError) return '';
    throw error;
  });
  const entries = listing.toString().matchAll(/([^\n\0]+)\n([^\0]*)\0/g);
  return new Map([...entries].map(([, key = '', value = '']) => [key, value]));
}

export const describeCommit = commitFact(async (folder, commit): Promise<Overview> => {
  const [tree, log] = await Promise.all([
    gitBytes(['ls-tree', '-z', '--end-of-options', commit], { folder }),
    gitLines(['log', `-${RECENT_COMMITS}`, '--format=%h %s', '--end-of-options', commit, '--'], { folder }),
  ]);
  const entries = [...tree.toString().matchAll(/\d+ (\w+) \w+\t([^\0]+)\0/g)];
  return {
    names: entries.map(([, type, name]) => `${name}${type === 'blob' ? '' : '/'}`),
    commits: log.map((line) => line.slice(0, COMMIT_CHARACTERS).toWellFormed()),
  };
});

export async function readBlob(
  folder: string,
  commit: string,
  path: string,
  maxBytes: number,
): Promise<Buffer | undefined> {
  const inside = posix.normalize(path);
  if (/^(\.\.?(\/|$)|\/)|\p{Cc}/u.test(inside)) return undefined;
  const output = await gitBytes(
    ['cat-file', '--batch', '--follow-symlinks'],
    { folder, input: `${commit}:${inside}\n` },
    BLOB_HEADER_BYTES + maxBytes,
  );
  // Anything else is a folder, a missing file, or a link that dangles, loops or leaves the repository.
  const header = /^[0-9a-f]+ blob (\d+)\n/.exec(output.toString('latin1', 0, BLOB_HEADER_BYTES));
  if (!header) return undefined;
  return output.subarray(header[0].length, header[0].length + Math.min(Number(header[1]), maxBytes));
}

/**
 * Whether anything has this path, or could have it behind a submodule or a broken link. Git itself calls a
 * file that is simply absent from a linked folder "dangling", so the path is walked name by name.
 */
export async function hasEntry(folder: string, commit: string, path: string): Promise<boolean> {
  const names = path.split('/');
  let tree = commit;
  for (const [depth, name] of names.entries()) {
    const listing = await gitBytes(['ls-tree', '-z', '--end-of-options', tree], { folder });
    const entry = listing
      .toString()
      .split('\0')
      .find((line) => line.slice(line.indexOf('\t') + 1) === name);
    if (!entry) return false;
    if (depth === names.length - 1) break;
    const input = `${commit}:${names.slice(0, depth + 1).join('/')}\n`;
    const [answer = ''] = await gitLines(['cat-file', '--batch-check', '--follow-symlinks'], {
      folder,
      input,
    });
    const [, id, type] = /^([0-9a-f]+) (tree|blob) /.exec(answer) ?? [];
    if (!id) return true;
    if (type === 'blob') return false;
    tree = id;
  }
  return true;
}
