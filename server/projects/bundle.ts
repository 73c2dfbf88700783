// Commits leave a sandbox as a bundle. Nothing in it is trusted, so it is unpacked apart from the mirror.
import { createReadStream } from 'node:fs';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { Refusal } from '@/server/platform/refusal';
import type { Executor } from '@/server/sandbox/sandbox';
import { copyFromMirror, initMirror } from './fetch-mirror';
import { GitError, gitLines } from './git';
import { knownCommits } from './mirror-contents';
import type { Mirror } from './upstream';
import { MEGABYTE, saveScript, TRANSFER_LIMIT_MS } from './workspace-script';

export interface Outgoing {
  commit: string;
  /** Ancestors of it that came from the mirror, as the workspace tells it. */
  shared: string[];
}

const MAX_BUNDLE_BYTES = 500 * MEGABYTE;
const MAX_HEADER_BYTES = MEGABYTE;
const REF = 'refs/berth/outgoing';

const BUNDLE = `
git update-ref ${REF} "$COMMIT"
trap 'git update-ref -d ${REF}' EXIT
git bundle create --quiet - ${REF} --not $KNOWN
`;

const badBundle = (cause: string): Refusal =>
  new Refusal(409, 'bad_bundle', `The commits did not pass git's checks, and nothing was pushed.\n${cause}`);

/** Takes in a bundle's objects and none of its refs. It must name this commit alone, and hold all that it needs. */
async function unbundle(folder: string, file: string, commit: string): Promise<void> {
  const start = await buffer(createReadStream(file, { end: MAX_HEADER_BYTES }));
  const end = start.indexOf('\n\n');
  const [signature, ...lines] = start.toString('latin1', 0, Math.max(end, 0)).split('\n');
  const refs = lines.filter((line) => !line.startsWith('-'));
  if (signature !== '# v2 git bundle' || refs.join('\n') !== `${commit} ${REF}`) {
    throw badBundle("The bundle is not one of the session's branch alone.");
  }
  const options = { folder, timeoutMs: TRANSFER_LIMIT_MS };
  const input = createReadStream(file, { start: end + 2 });
  try {
    // Before git 2.46 a fetch from a bundle checks no object, whatever its settings say.
    await gitLines(['index-pack', '--stdin', '--fix-thin', '--strict'], { ...options, input });
    await gitLines(
      ['rev-list', '--quiet', '--objects', `${commit}^{commit}`, '--not', '--alternate-refs'],
      options,
    );
  } catch (error) {
    throw error instanceof GitError ? badBundle(error.message) : error;
  } finally {
    input.destroy();
  }
}

/** Lends a bare repository that has the mirror's objects and the workspace's commit. */
export async function withBundle<Result>(
  executor: Executor,
  mirror: Mirror,
  { commit, shared }: Outgoing,
  work: (folder: string) => Promise<Result>,
): Promise<Result> {
  const folder = await mkdtemp(join(mirror.upstream.scratchFolder, 'outgoing-'));
  try {
    await initMirror(folder);
    await writeFile(join(folder, 'objects/info/alternates'), resolve(mirror.folder, 'objects'));
    await copyFromMirror(mirror.folder, folder, ['shallow', 'known_hosts']);
    const known = await knownCommits(mirror.folder, [commit, ...shared]);
    if (!known.includes(commit)) {
      const file = join(folder, 'bundle');
      const env = { COMMIT: commit, KNOWN: known.join(' ') };
      await saveScript(
        executor,
        { text: BUNDLE, env, failure: 'The commits could not be packed.' },
        { file, maxBytes: MAX_BUNDLE_BYTES, what: 'The size of the new commits' },
      );
      await unbundle(folder, file, commit);
    }
    return await work(folder);
  } finally {
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}
