import { join } from 'node:path';
import type { User } from '@/lib/protocol/accounts';
import type { GitCredential, NewProject } from '@/lib/protocol/projects';
import { recordAudit } from '@/server/db/audit';
import { saveMember } from '@/server/db/project-members';
import {
  deleteProject,
  findProject,
  insertProject,
  type ProjectRow,
  setCredential,
  setDefaultBranch,
} from '@/server/db/projects';
import { sessionIdsOfProject } from '@/server/db/sessions';
import { newId } from '@/server/platform/ids';
import { notFound, Refusal } from '@/server/platform/refusal';
import { remembered } from '@/server/platform/remembered';
import type { Executor } from '@/server/sandbox/sandbox';
import { ARCHIVES_FOLDER, Archives } from './archives';
import { type Checkout, checkOut } from './check-out';
import {
  describeCommit,
  findCommit,
  hasEntry,
  listBranches,
  type Overview,
  readBlob,
} from './mirror-contents';
import { type MirrorObjects, mirrorObjects } from './mirror-objects';
import { type Dependencies, type Mirrors, openMirrors } from './mirrors';
import { createDeployKey, originOf, takeOverKey, withStoredUser } from './origins';
import { isSessionBranch } from './session-branch';
import type { ProjectMirror } from './upstream';

export type { Checkout, Overview };

export interface ResolvedRef {
  /** As asked for, or the default branch. */
  ref: string;
  /** Null in a repository with no commits. */
  commit: string | null;
  /** Why the mirror could not be refreshed, when the stored one was used. */
  warning?: string;
}

export interface Projects {
  /** Resolves once the mirror is ready, with the user as its maintainer. A failure leaves nothing behind. */
  add(user: User, project: NewProject, signal?: AbortSignal): Promise<ProjectRow>;
  /** Its sessions must be gone first. */
  remove(projectId: string, person: User): Promise<void>;
  /** The old one stays if the remote refuses the new. */
  replaceCredential(user: User, project: ProjectRow, credential: GitCredential): Promise<void>;
  createDeployKey(user: User): Promise<{ id: string; publicKey: string }>;
  /** With null it follows the remote's again. */
  chooseDefaultBranch(projectId: string, branch: string | null, person: User): Promise<void>;
  /** Refreshes the mirror first. The most recently changed come first. */
  branches(projectId: string): Promise<{ branches: string[]; defaultBranch: string }>;
  /** Refreshes the mirror first. Refuses a ref that is not there. */
  resolveRef(projectId: string, ref?: string): Promise<ResolvedRef>;
  /** The tip of the mirror's default branch. It is remembered between fetches, so asking costs nothing. */
  defaultCommit(projectId: string): Promise<string | null>;
  onFetched(listener: (projectId: string) => void): void;
  describe(projectId: string, commit: string | null): Promise<Overview>;
  /** Follows symlinks within the repository. A longer file is cut at `maxBytes`, by default 1 MB. */
  readFile(
    projectId: string,
    commit: string | null,
    path: string,
    maxBytes?: number,
  ): Promise<Buffer | undefined>;
  objects(projectId: string): MirrorObjects;
  /** Tells a file that is absent from one that `readFile` cannot reach. */
  hasEntry(projectId: string, commit: string | null, path: string): Promise<boolean>;
  /**
   * Makes /workspace a clone on the session's branch, or what its archive holds. Safe to repeat.
   * Gives a line for each part that could not be had.
   */
  checkOut(executor: Executor, checkout: Checkout): Promise<string[]>;
  mirrorOf(projectId: string): ProjectMirror;
  fetch: Mirrors['fetch'];
  refresh: Mirrors['refresh'];
  readonly archives: Archives;
  /** Ends the fetches under way. */
  close(): Promise<void>;
}

const MAX_FILE_BYTES = 1024 * 1024;

export function openProjects(dependencies: Dependencies): Projects {
  const { database, settings } = dependencies;
  const archives = new Archives(join(settings.dataDir, ARCHIVES_FOLDER));
  const tips = new Map<string, Promise<string | null>>();
  const fetchListeners: ((projectId: string) => void)[] = [];
  const mirrors = openMirrors(dependencies, forgetTip);

  function forgetTip(projectId: string): void {
    tips.delete(projectId);
    for (const listener of fetchListeners) listener(projectId);
  }

  function rowOf(projectId: string): ProjectRow {
    const project = findProject(database, projectId);
    if (!project) throw notFound('project');
    return project;
  }

  function mirrorOf(projectId: string): ProjectMirror {
    const project = rowOf(projectId);
    const upstream = mirrors.upstreamOf(project);
    const { defaultBranch } = project;
    return { folder: mirrors.folderOf(project.id), defaultBranch, remote: upstream.remote, upstream };
  }

  function audit(action: string, { id, name }: ProjectRow, person: User): void {
    recordAudit(database, { category: 'settings', action, subject: name, person, projectId: id });
  }

  function tipOf(projectId: string): Promise<string | null> {
    return remembered(tips, projectId, async () => {
      const { folder, defaultBranch } = mirrorOf(projectId);
      return (await findCommit(folder, defaultBranch)) ?? null;
    });
  }

  return {
    async add(user, details, signal) {
      const { name, credential } = details;
      const id = newId();
      const origin = { ...originOf(dependencies, user, details), addedAs: user.role };
      const defaultBranch = await mirrors.create(id, origin, signal);
      const project = {
        id,
        name,
        ...origin,
        defaultBranch,
        defaultBranchChosen: false,
        planApprovals: 0,
        createdAt: new Date().toISOString(),
      };
      try {
        database.transaction(() => {
          insertProject(database, project);
          saveMember(database, { projectId: id, userId: user.id, role: 'maintainer' });
          audit('project.added', project, user);
          takeOverKey(database, credential);
        });
      } catch (error) {
        await mirrors.remove(id);
        throw error;
      }
      return project;
    },

    async remove(projectId, person) {
      if (sessionIdsOfProject(database, projectId).length > 0) {
        throw new Refusal(409, 'project_in_use', 'A session was just started in this project. Try again.');
      }
      const project = rowOf(projectId);
      database.transaction(() => {
        deleteProject(database, projectId);
        audit('project.deleted', project, person);
      });
      await mirrors.remove(projectId);
      tips.delete(projectId);
    },

    async replaceCredential(user, project, credential) {
      const origin = originOf(dependencies, user, {
        name: project.name,
        gitUrl: project.gitUrl ?? undefined,
        credential: withStoredUser(dependencies.vault, project, credential),
      });
      await mirrors.tryOrigin(project.id, { ...origin, addedAs: project.addedAs });
      database.transaction(() => {
        setCredential(database, project.id, origin.credential);
        audit('credential.replaced', project, user);
        takeOverKey(database, credential);
      });
    },

    createDeployKey: (user) => createDeployKey(dependencies, user, mirrors.scratchFolder),

    async chooseDefaultBranch(projectId, branch, person) {
      if (branch !== null) {
        await mirrors.refresh(projectId);
        if (!(await listBranches(mirrors.folderOf(projectId))).includes(branch))
          throw new Refusal(400, 'unknown_ref', `The repository has no branch "${branch}".`);
        if (isSessionBranch(branch)) {
          const message = `${branch} is a session's branch, whose pushes would then change the project's rules.`;
          throw new Refusal(400, 'invalid_request', message);
        }
      }
      const project = rowOf(projectId);
      const next = { defaultBranch: branch ?? project.defaultBranch, defaultBranchChosen: branch !== null };
      setDefaultBranch(database, project, next, person);
      forgetTip(projectId);
      if (branch === null) await mirrors.refresh(projectId);
    },

    async branches(projectId) {
      await mirrors.refresh(projectId);
      const { folder, defaultBranch } = mirrorOf(projectId);
      return { branches: await listBranches(folder), defaultBranch };
    },

    async resolveRef(projectId, wanted) {
      const problem = await mirrors.refresh(projectId);
      const warning =
        problem && `${problem} Berth used its stored copy of the repository, which may be behind.`;
      const { folder, defaultBranch } = mirrorOf(projectId);
      const ref = wanted === undefined || wanted === 'HEAD' ? defaultBranch : wanted;
      const commit = await (ref === defaultBranch ? tipOf(projectId) : findCommit(folder, ref));
      if (commit) return { ref, commit, warning };
      if (ref === defaultBranch) return { ref, commit: null, warning };
      const message = `The repository has no branch, tag or commit "${ref}". Its default branch is ${defaultBranch}.`;
      throw new Refusal(400, 'unknown_ref', warning ? `${message} ${warning}` : message);
    },

    defaultCommit: tipOf,

    onFetched: (listener) => void fetchListeners.push(listener),

    async describe(projectId, commit) {
      return commit === null
        ? { names: [], commits: [] }
        : describeCommit(mirrorOf(projectId).folder, commit);
    },

    async readFile(projectId, commit, path, maxBytes = MAX_FILE_BYTES) {
      return commit === null ? undefined : readBlob(mirrorOf(projectId).folder, commit, path, maxBytes);
    },

    objects: (projectId) => mirrorObjects(mirrorOf(projectId).folder),
    hasEntry: async (projectId, commit, path) =>
      commit !== null && hasEntry(mirrorOf(projectId).folder, commit, path),

    async checkOut(executor, checkout) {
      const { sessionId, projectId, commit } = checkout;
      const mirror = mirrorOf(projectId);
      if (!archives.has(sessionId)) return checkOut(executor, mirror, checkout);
      await archives.unpack(executor, sessionId, { folder: mirror.folder, commit }, checkout.author);
      return [];
    },

    mirrorOf,
    fetch: (projectId) => mirrors.fetch(projectId),
    refresh: (projectId) => mirrors.refresh(projectId),
    archives,
    close: () => mirrors.close(),
  };
}
