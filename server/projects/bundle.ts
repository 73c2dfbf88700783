// Commits leave a sandbox as a bundle of objects. Nothing in it is trusted, so it is unpacked apart from the mirror.
import { createReadStream } from 'node:fs';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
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

// `git bundle` would need a ref, and a look at Publish must write nothing to the repository.
const PACK = `printf '%s\\n' "$COMMIT" --not $KNOWN | git pack-objects --quiet --revs --thin --delta-base-offset --stdout`;

/** Takes in the objects, which must be sound and hold all that the commit needs. */
async function unbundle(folder: string, file: string, commit: string): Promise<void> {
  const options = { folder, timeoutMs: TRANSFER_LIMIT_MS };
  const input = createReadStream(file);
  try {
    await gitLines(['index-pack', '--stdin', '--fix-thin', '--strict'], { ...options, input });
    await gitLines(
      ['rev-list', '--quiet', '--objects', `${commit}^{commit}`, '--not', '--alternate-refs'],
      options,
    );
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    throw new Refusal(
      409,
      'bad_bundle',
      `The commits do not pass git's checks, so none can be pushed.\n${error.message}`,
    );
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
        { text: PACK, env, failure: 'The commits could not be packed.' },
        { file, maxBytes: MAX_BUNDLE_BYTES, what: 'The size of the new commits' },
      );
      await unbundle(folder, file, commit);
    }
    return await work(folder);
  } finally {
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}
