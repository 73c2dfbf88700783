// What a person does with a session's work, from a commit to a pull request. Agents can do none of it that leaves the sandbox.
import type { FileHandle } from 'node:fs/promises';
import { type Author, authorOf } from '@/lib/protocol/accounts';
import { messageOf } from '@/lib/protocol/errors';
import {
  type DownloadFormat,
  FORGES,
  type NewPullRequest,
  type Publication,
  type UpdateSource,
} from '@/lib/protocol/publishing';
import { findPullRequest, savePullRequest } from '@/server/db/publishing';
import type { SessionRow } from '@/server/db/sessions';
import { hasRequiredApprovals, requiredApprovals } from '@/server/plans/tally';
import { prompt } from '@/server/platform/prompts';
import { Refusal } from '@/server/platform/refusal';
import { githubClient } from '@/server/projects/forge/github';
import { gitlabClient } from '@/server/projects/forge/gitlab';
import { type ForgeServices, forgeOf } from '@/server/projects/forge/settings';
import { fastForwardDefault, pushBranch } from '@/server/projects/push';
import type { ProjectMirror } from '@/server/projects/upstream';
import { runScript } from '@/server/projects/workspace-script';
import type { Outbound } from '@/server/sandbox/network/outbound';
import type { Sessions } from '@/server/session/sessions';
import type { Workspace } from '@/server/session/workspace';
import { plural } from '@/server/tools/wording';
import { commitAll, requireSettled } from './commit';
import { packWork } from './download';
import { recordDeed } from './record';
import { isConflicted, type Standing, standingOf } from './standing';
import { abandonMerge, mergeFrom } from './update';

export interface PublishingServices extends ForgeServices {
  sessions: Sessions;
  outbound: Outbound;
}

const CLIENTS = { github: githubClient, gitlab: gitlabClient };

/** One session's, for the length of a request. */
export class Publishing {
  readonly #mirror: ProjectMirror;

  constructor(
    private readonly services: PublishingServices,
    private readonly row: SessionRow,
    private readonly person: Author,
  ) {
    this.#mirror = services.projects.mirrorOf(row.projectId);
  }

  async publication(warning?: string): Promise<Publication> {
    const { baseCommit: _tip, shared: _shared, ...standing } = await this.#standing();
    return {
      ...standing,
      blocked: this.#obstacle(),
      forge: forgeOf(this.services, this.row.projectId)?.kind ?? null,
      pullRequest: findPullRequest(this.services.database, this.row.id),
      warning: warning || undefined,
    };
  }

  commit(message: string): Promise<Publication> {
    return this.#act('committing', async () => commitAll(this.#workspace, await this.#standing(), message));
  }

  update(from: UpdateSource): Promise<Publication> {
    return this.#act('updating', async () => {
      await this.services.projects.fetch(this.row.projectId);
      this.#requireAgentAtRest();
      return (await mergeFrom(this.#workspace, this.#mirror, await this.#standing(), from)).join('\n');
    });
  }

  abandonMerge(): Promise<Publication> {
    return this.#act('abandoning a merge', async () => {
      this.#requireAgentAtRest();
      await abandonMerge(this.#workspace, await this.#standing());
    });
  }

  async handOverConflicts(): Promise<void> {
    const { operation, files } = await this.#standing();
    if (operation !== 'merge' || !files.some(isConflicted)) {
      throw new Refusal(409, 'no_merge', 'No merge has conflicts.');
    }
    this.services.sessions
      .get(this.row.id)
      .send({ text: prompt('publishing/conflicts') }, authorOf(this.person));
  }

  push(replacing?: string): Promise<Publication> {
    return this.#act('pushing', async () => {
      this.#requireApprovals();
      const standing = await this.#standing();
      const { branch, head: commit, shared, commits, pushedCommit, remote } = standing;
      requireSettled(standing);
      if (!commit || (commits.length === 0 && !pushedCommit)) {
        throw new Refusal(409, 'nothing_to_push', 'There are no commits to push. Commit your changes first.');
      }
      const details = {
        remote: remote ?? undefined,
        commit,
        before: pushedCommit ?? undefined,
        overwrites: replacing,
      };
      try {
        await pushBranch(this.#workspace, this.#mirror, { commit, shared, branch, replacing });
      } catch (error) {
        this.#record({
          action: 'push.failed',
          subject: branch,
          details: { ...details, cause: messageOf(error) },
        });
        // So that the commits in the way show.
        if (error instanceof Refusal && error.code === 'branch_moved')
          await this.services.projects.refresh(this.row.projectId);
        throw error;
      }
      this.#record({
        action: 'branch.pushed',
        subject: branch,
        details,
        told: `pushed ${commit.slice(0, 8)} to ${branch}.`,
      });
      await runScript(this.#workspace, {
        text: 'git update-ref "refs/remotes/origin/$BRANCH" "$COMMIT"',
        env: { BRANCH: branch, COMMIT: commit },
        failure: 'The branch was pushed, but git in the workspace could not note that.',
      });
    });
  }

  /** Gives the one that is open already, if there is one. */
  openPullRequest(wanted: NewPullRequest): Promise<Publication> {
    return this.#act('opening a pull request', async () => {
      this.#requireApprovals();
      const { database, outbound } = this.services;
      const forge = forgeOf(this.services, this.row.projectId);
      if (!forge?.token) {
        const lack = forge ? `a token for ${FORGES[forge.kind].name}` : 'whether it is on GitHub or GitLab';
        throw new Refusal(
          409,
          'no_forge',
          `A maintainer must first give, in the project's settings, ${lack}.`,
        );
      }
      const { branch: head, base, pushedCommit } = await this.#standing();
      if (!pushedCommit) throw new Refusal(409, 'not_pushed', `Push ${head} first.`);
      const client = CLIENTS[forge.kind](forge, outbound);
      const existing = await client.findOpen({ head, base });
      const request = existing ?? (await client.open({ head, base }, wanted));
      savePullRequest(database, this.row.id, request);
      if (existing) return;
      const told = `opened a ${FORGES[forge.kind].request}: ${request.url}`;
      this.#record({ action: 'request.opened', subject: request.url, details: { head, base }, told });
    });
  }

  /** In place of a pull request, where there is no remote. */
  fastForward(commit: string): Promise<Publication> {
    return this.#act('merging', async () => {
      this.#requireApprovals();
      const { projectId, branch } = this.row;
      const { defaultBranch } = this.#mirror;
      await fastForwardDefault(this.#mirror, branch, commit);
      await this.services.projects.fetch(projectId);
      const told = `merged ${branch} into ${defaultBranch}.`;
      this.#record({
        action: 'branch.merged',
        subject: branch,
        details: { into: defaultBranch, commit },
        told,
      });
    });
  }

  async download(format: DownloadFormat): Promise<FileHandle> {
    this.#requireApprovals();
    const { base } = await this.#standing();
    const file = await packWork(this.#workspace, this.#mirror, { base, start: this.row.baseCommit }, format);
    this.#record({ action: `${format}.downloaded`, subject: this.row.branch });
    return file;
  }

  get #workspace(): Workspace {
    return this.services.sessions.get(this.row.id).workspace;
  }

  #standing(): Promise<Standing> {
    return standingOf(this.#workspace, this.#mirror, this.row);
  }

  /** `work` may give a warning. */
  #act(doing: string, work: () => Promise<string | void>): Promise<Publication> {
    return this.#workspace.claim(doing, async () => this.publication((await work()) ?? undefined));
  }

  #record(deed: Parameters<typeof recordDeed>[3]): void {
    recordDeed(this.services, this.row, this.person, deed);
  }

  #obstacle(): string | undefined {
    const { database } = this.services;
    if (hasRequiredApprovals(database, this.row)) return undefined;
    const required = requiredApprovals(database, this.row.projectId);
    return `This project publishes nothing until the session's plan has ${plural(required, 'approval')}.`;
  }

  #requireApprovals(): void {
    const obstacle = this.#obstacle();
    if (obstacle) throw new Refusal(409, 'plan_not_approved', obstacle);
  }

  #requireAgentAtRest(): void {
    if (this.services.sessions.get(this.row.id).row.status !== 'running') return;
    throw new Refusal(409, 'agent_working', 'The agent is working on these files. Wait for it, or stop it.');
  }
}
