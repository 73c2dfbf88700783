// The one way to a repository's agent files. They come from the mirror, so nothing waits for a sandbox.
import type { SessionRow } from '@/server/db/sessions';
import { remembered } from '@/server/platform/remembered';
import type { Projects } from '@/server/projects/projects';
import { CommitFiles } from './commit-files';
import type { FileSource } from './file-source';

const MAX_CACHED_COMMITS = 100;

export class AgentFiles {
  readonly #recent = new Map<string, CommitFiles>();

  constructor(private readonly projects: Pick<Projects, 'objects' | 'defaultCommit'>) {}

  /** At the commit that the session started from, or for a pull request at its base branch. */
  ofSession({ projectId, baseCommit, branchCommit, origin }: SessionRow): FileSource {
    return this.#at(projectId, origin?.rulesCommit ?? branchCommit ?? baseCommit);
  }

  /** For whatever grants or runs something, since no agent can write there. */
  async ofDefaultBranch(projectId: string): Promise<CommitFiles> {
    return this.#at(projectId, await this.projects.defaultCommit(projectId));
  }

  #at(projectId: string, commit: string | null): CommitFiles {
    const key = `${projectId} ${commit}`;
    const files = this.#recent.get(key) ?? new CommitFiles(this.projects.objects(projectId), commit);
    this.#recent.delete(key);
    this.#recent.set(key, files);
    const [oldest = key] = this.#recent.keys();
    if (this.#recent.size > MAX_CACHED_COMMITS) this.#recent.delete(oldest);
    return files;
  }
}

/**
 * Makes a loader run once for each commit, however many sessions ask.
 *
 *     const agentsIn = perCommit(async (files) => parseAll(await files.readFolder('.claude/agents', /\.md$/)));
 *     await agentsIn(agentFiles.ofSession(session.row));
 */
export function perCommit<Value>(
  load: (files: FileSource) => Promise<Value>,
): (files: FileSource) => Promise<Value> {
  const loaded = new WeakMap<FileSource, Promise<Value>>();
  return (files) => remembered(loaded, files, () => load(files));
}
