// Makes a project's bare mirror and keeps it up to date. Its configuration names no remote and no credential.
import { existsSync } from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { DefaultBranch } from '@/server/db/projects';
import { Refusal } from '@/server/platform/refusal';
import { fetchFailure } from './fetch-failure';
import { GitError, gitLines } from './git';
import { listBranches } from './mirror-contents';
import { isSessionBranch } from './session-branch';
import { gitAgainst, type Source, type Surroundings } from './transport';

export const FIRST_BRANCH = 'main';

const ANSWER_TIMEOUT_MS = 15_000;
const FETCH_TIMEOUT_MS = 30 * 60_000;
const FETCH = [
  'fetch',
  '--quiet',
  '--update-shallow',
  '--no-tags',
  '--no-recurse-submodules',
  '--no-write-fetch-head',
];

export async function initMirror(folder: string): Promise<void> {
  await gitLines(['init', '--quiet', '--bare', '--template='], { folder });
}

/** Copies those of the files that exist. */
export async function copyFromMirror(mirror: string, folder: string, names: string[]): Promise<void> {
  for (const name of names) {
    if (existsSync(join(mirror, name))) await copyFile(join(mirror, name), join(folder, name));
  }
}

interface Fetch {
  folder: string;
  source: Source;
  /** Left out on the first fetch. */
  current?: DefaultBranch;
  signal: AbortSignal;
}

/** A failure says why the remote could not be read. */
export function readRemote(...[source, ...rest]: Parameters<typeof gitAgainst>): Promise<string[]> {
  return gitAgainst(source, ...rest).catch((error: unknown) => {
    throw error instanceof GitError ? fetchFailure(error, source) : error;
  });
}

export function askForHead(folder: string, source: Source, around: Surroundings): Promise<string[]> {
  return readRemote(source, around, {
    folder,
    command: ['ls-remote', '--symref'],
    refs: ['HEAD'],
    timeoutMs: ANSWER_TIMEOUT_MS,
  });
}

/** There, HEAD is whatever somebody has checked out today. */
function hasWorkTree({ remote: { protocol, url } }: Source): boolean {
  return protocol === 'file' && (basename(url) === '.git' || existsSync(join(url, '.git')));
}

/** Fetches every branch and tag, and gives the default branch. */
export async function fetchMirror(
  { folder, source, current, signal }: Fetch,
  around: Surroundings,
): Promise<string> {
  if (source.remote.protocol === 'file' && !existsSync(source.remote.url)) {
    throw new Refusal(
      400,
      'not_a_repository',
      `The folder ${source.remote.url} does not exist on the server.`,
    );
  }

  const fetch = (command: string[], refs: string[]): Promise<string[]> =>
    readRemote(source, around, { folder, command, refs, timeoutMs: FETCH_TIMEOUT_MS, signal });
  const ask = (): Promise<string[]> => askForHead(folder, source, { ...around, signal });

  const stays = current !== undefined && (current.defaultBranchChosen || hasWorkTree(source));
  const answer = stays ? undefined : ask();
  answer?.catch(() => undefined);
  // A new project waits for it, so that a wrong URL fails soon although a large fetch may take long.
  if (!current) await answer;
  await fetch([...FETCH, '--prune'], ['+refs/heads/*:refs/heads/*', '+refs/tags/*:refs/tags/*']);
  const branches = await listBranches(folder);
  if (stays && branches.includes(current.defaultBranch)) return current.defaultBranch;

  const head = (await (answer ?? ask())).filter((line) => line.endsWith('\tHEAD'));
  if (branches.length === 0 && head.length > 0) {
    // A clone of a tag, as CI makes them, has a commit and no branch.
    await fetch(FETCH, [`+HEAD:refs/heads/${FIRST_BRANCH}`]);
  }
  const named = head[0]?.match(/^ref: refs\/heads\/(.+)\t/)?.[1];
  // Rules are read from the default branch, so a session's branch never becomes it. Hosts make the first push their default.
  const candidates = [named, current?.defaultBranch, 'main', 'master', ...branches];
  return candidates.find((name) => name && branches.includes(name) && !isSessionBranch(name)) ?? FIRST_BRANCH;
}
