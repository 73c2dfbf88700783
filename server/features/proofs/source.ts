// Where a proof's commit is checked out from: a repository on the server, whose objects git has verified.
import { mkdir, symlink } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { Core } from '@/server/feature';
import { judgeHost } from '@/server/features/setup';
import { Refusal } from '@/server/platform/refusal';
import { withBundle } from '@/server/projects/bundle';
import { GitError, gitBytes, gitLines } from '@/server/projects/git';
import { findCommit, knownCommits } from '@/server/projects/mirror-contents';
import { submodulesIn } from '@/server/projects/submodules/listing';
import type { ProjectMirror, Upstream } from '@/server/projects/upstream';
import type { ProofRow } from './queries';

type Services = Pick<Core, 'projects' | 'ruleBook' | 'sessions'>;

/** Where a mirror keeps its large files, and the submodules of its default branch. */
const STORES = ['lfs', 'modules'];

/**
 * An unpushed commit stays out of the mirror, where others could start from it and a later push would take it for
 * published. Its id names its content, so the workspace cannot send anything else under it.
 */
export async function withSource<Result>(
  services: Services,
  { projectId, sessionId, commit, shared }: ProofRow,
  work: (source: ProjectMirror) => Promise<Result>,
): Promise<Result> {
  const mirror = services.projects.mirrorOf(projectId);
  if ((await knownCommits(mirror.folder, [commit])).length > 0) return work(mirror);
  const { workspace } = services.sessions.get(sessionId);
  return withBundle(workspace, mirror, { commit, shared }, async (folder) => {
    const format = '--format=create %(refname) %(objectname)';
    const refs = await gitBytes(['for-each-ref', format, `refs/heads/${mirror.defaultBranch}`, 'refs/tags'], {
      folder: mirror.folder,
    });
    await gitLines(['update-ref', '--stdin'], { folder, input: refs.toString() });
    for (const store of STORES) {
      await mkdir(join(mirror.folder, store), { recursive: true });
      await symlink(resolve(mirror.folder, store), join(folder, store));
    }
    const source = { ...mirror, folder };
    const isNew = await namesNewSubmodule(source, commit);
    return work(isNew ? { ...source, upstream: underRules(services, projectId, mirror.upstream) } : source);
  });
}

async function namesNewSubmodule({ folder, defaultBranch }: ProjectMirror, commit: string): Promise<boolean> {
  const wanted = await submodulesIn(folder, commit);
  const tip = wanted.length > 0 ? await findCommit(folder, defaultBranch) : undefined;
  const known = tip ? await submodulesIn(folder, tip) : [];
  return wanted.some(({ url }) => !known.some((other) => other.url === url));
}

/** The server fetches submodules, so a URL that nobody has seen would be a way around the network rules. */
function underRules({ ruleBook }: Services, projectId: string, upstream: Upstream): Upstream {
  const own = upstream.remote && 'host' in upstream.remote ? upstream.remote.host : undefined;
  return {
    ...upstream,
    async sourceOf(remote) {
      if ('host' in remote && remote.host !== own) {
        const destination = { host: remote.host.toLowerCase(), port: remote.port };
        if ((await judgeHost(ruleBook, projectId, destination)).outcome !== 'allow')
          throw new Refusal(403, 'host_refused', `The project's rules do not allow ${remote.host}.`);
      }
      return upstream.sourceOf(remote);
    },
  };
}

/** Where the commit left the base branch. With no history in common, that branch's tip stands in. */
export async function baseOf(folder: string, { commit, baseTip }: ProofRow): Promise<string | undefined> {
  if (!baseTip) return undefined;
  const [base] = await gitLines(['merge-base', commit, baseTip], { folder }).catch((error: unknown) => {
    if (error instanceof GitError && error.exitCode === 1) return [baseTip];
    throw error;
  });
  return base;
}
