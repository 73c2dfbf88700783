// What a person does with a session's work, from a commit to a pull request.
import type { FileHandle } from 'node:fs/promises';
import { type Author, authorOf } from '@/lib/protocol/accounts';
import { FORGES } from '@/lib/protocol/forge';
import {
  type Decision,
  type DownloadFormat,
  type NewCommit,
  type NewPullRequest,
  type NewPush,
  type NewUpdate,
  type Publication,
  type PushedFile,
  type PushObstacle,
  type Template,
  type UpdateSource,
} from '@/lib/protocol/publishing';
import type { SessionRow } from '@/server/db/sessions';
import type { Core } from '@/server/feature';
import { findPullRequest, type Forge, forgeOf, requireForge } from '@/server/features/forge';
import type { ForgeAccounts } from '@/server/features/forge-accounts';
import { hasRequiredApprovals, requiredApprovals } from '@/server/features/plans';
import { prompt } from '@/server/platform/prompts';
import { Refusal } from '@/server/platform/refusal';
import { fastForwardDefault } from '@/server/projects/push';
import { defaultBranchRefused } from '@/server/projects/session-branch';
import type { ProjectMirror } from '@/server/projects/upstream';
import { type Executor, SandboxError } from '@/server/sandbox/sandbox';
import { scannerFor } from '@/server/secrets/scanner';
import type { Session } from '@/server/session/session';
import { plural } from '@/server/tools/wording';
import { type BranchStatus, branchStatusOf, requireAgentsAtRest } from './branch-status';
import { commitChanges } from './commit';
import { firstOf } from './conflicts';
import { packWork } from './download';
import type { Held } from './git-steps';
import type { Opened, Publisher, PublishingHooks, Pushed } from './hooks';
import { Lister } from './listing';
import { type Composed, compose, openOnForge, reasonForDraftOf, templatesOf } from './pull-request';
import { push } from './push';
import { rebasesOf, replay, requireRebasable } from './rebase';
import { type RecordedAction, recordAction } from './record';
import { NO_BRANCH_ADVICE } from './shared-branches';
import { abandonMerge, decideConflict, mergeFrom, replacedOnBranch } from './update';

export interface PublishingServices extends Core {
  forgeAccounts: ForgeAccounts;
  hooks: readonly PublishingHooks[];
}

/** One session's, for the length of a request. */
export class Publishing {
  constructor(
    private readonly services: PublishingServices,
    private readonly row: SessionRow,
    private readonly person: Author,
    private readonly byAgent = false,
  ) {}

  async publication(warning?: string): Promise<Publication> {
    const branchStatus = await this.#branchStatus();
    const {
      baseCommit: _tip,
      rebased: _rebased,
      shared: _shared,
      sharedAside: _aside,
      start: _start,
      startedOnBase: _onBase,
      ...shown
    } = branchStatus;
    const { pushedFiles, uncopied, ...listing } = await this.#lister().list(branchStatus);
    return {
      ...shown,
      ...listing,
      ...(uncopied > 0 && { overwrites: false, behindBranch: uncopied }),
      obstacles: this.#obstaclesTo(shown.branch, pushedFiles),
      blocked: this.#obstacle(),
      forge: forgeOf(this.services, this.row.projectId)?.kind ?? null,
      pullRequest: findPullRequest(this.services.database, this.row.id),
      warning: warning || undefined,
    };
  }

  commit(wanted: NewCommit): Promise<Publication> {
    this.#session.authority.requireOwner();
    return this.#act('committing', () =>
      this.#alone(async (held) => {
        const { operation, rebasing } = held.branchStatus;
        await commitChanges(held, wanted);
        if (operation === 'merge' && rebasing) await this.#replay(held, rebasing);
      }),
    );
  }

  async update(wanted: NewUpdate): Promise<Publication> {
    const after = await this.#act('updating', async () => {
      this.#session.authority.requireOwner();
      requireAgentsAtRest(this.#session);
      await this.services.projects.fetch(this.row.projectId);
      return (await this.#aloneAtRest((held) => this.#update(held, wanted))).join('\n');
    });
    const { base, commits, dropped, warning } = after;
    if (dropped.length === 0) return after;
    const named = commits.flatMap(({ id, subject }) =>
      dropped.includes(id) ? `${id.slice(0, 8)} ${subject}` : [],
    );
    const text =
      `${base} was force-pushed and dropped ${plural(named.length, 'commit')} that this session still has. ` +
      `A push would bring back:\n${firstOf(named)}`;
    this.#session.log.notify('warning', text);
    return { ...after, warning: warning ? `${warning}\n${text}` : text };
  }

  async #update(held: Held, wanted: NewUpdate): Promise<string[]> {
    const { from } = wanted;
    const replaced = from === 'branch' ? await replacedOnBranch(held) : undefined;
    // A merge would bring the commits back beside their copies.
    const how = replaced ? 'rebase' : wanted.how;
    if (how === 'rebase') await requireRebasable(held);
    const problems = await mergeFrom(held, { from, how }, replaced);
    if (how === 'rebase') await this.#replay(held, from);
    return problems;
  }

  /** Waits, if the merge has conflicts, for the commit that finishes it. */
  async #replay(held: Held, from: UpdateSource): Promise<void> {
    const branchStatus = await this.#branchStatus(held.holder);
    if (branchStatus.operation || !(await replay(this.services.database, { ...held, branchStatus }, from)))
      return;
    const { branch, base, head } = branchStatus;
    const onto = from === 'base' ? base : 'what was pushed to it';
    const told = `rebased ${branch} onto ${onto}.`;
    this.#record({ action: 'branch.rebased', subject: branch, details: { from, before: head }, told });
  }

  abandonMerge(): Promise<Publication> {
    return this.#act('abandoning a merge', () => this.#aloneAtRest(abandonMerge));
  }

  decide(decision: Decision): Promise<Publication> {
    return this.#act('deciding a conflict', async () =>
      (await this.#aloneAtRest((held) => decideConflict(held, decision))).join('\n'),
    );
  }

  async handOverConflicts(): Promise<void> {
    const { operation, conflicts } = await this.#branchStatus();
    if (operation !== 'merge' || conflicts.length === 0) {
      throw new Refusal(409, 'no_merge', 'No merge has conflicts.');
    }
    this.services.sessions
      .get(this.row.id)
      .send({ text: prompt('publishing/conflicts') }, authorOf(this.person));
  }

  push(wanted: NewPush): Promise<Publication> {
    return this.#act('pushing', () => {
      this.#requireApprovals();
      const { row, workspace } = this.#session;
      const record = (action: RecordedAction): void => this.#record(action);
      return push(
        {
          ...this.services,
          row,
          workspace,
          lister: this.#lister(),
          record,
          obstaclesTo: (branch, files) => this.#obstaclesTo(branch, files),
          publisher: this.#publisher,
        },
        wanted,
      );
    });
  }

  templates(): Promise<Template[]> {
    return templatesOf(this.services, this.row.projectId);
  }

  /** What `openPullRequest` would send, or the refusal that it would give. Nothing is written to the forge. */
  async compose(wanted: NewPullRequest): Promise<Composed> {
    const { forge, pushed } = await this.#readyToOpen();
    return compose(this.services, forge, pushed, wanted);
  }

  /** Gives the one that is open already, if there is one. */
  openPullRequest(wanted: NewPullRequest): Promise<Publication> {
    return this.#act('opening a pull request', async () => {
      const { forge, pushed } = await this.#readyToOpen();
      const { reasonForDraft, ...composed } = await compose(this.services, forge, pushed, wanted);
      const { existed } = await openOnForge(this.services, forge, pushed, composed);
      return !existed && reasonForDraft ? `It was opened as a draft. ${reasonForDraft}` : undefined;
    });
  }

  /** The same with exactly the text that `compose` gave, which somebody has approved since. */
  openComposed(composed: NewPullRequest): Promise<Opened> {
    return this.#session.workspace.claim('opening a pull request', async () => {
      const { forge, pushed } = await this.#readyToOpen();
      const draft = composed.draft || (await reasonForDraftOf(this.services, pushed)) !== undefined;
      return openOnForge(this.services, forge, pushed, { ...composed, draft });
    });
  }

  async #readyToOpen(): Promise<{ forge: Forge; pushed: Pushed }> {
    this.#requireApprovals();
    const actor = await this.services.forgeAccounts.actorFor(this.row.projectId, this.person);
    const forge = actor.forge ?? (await requireForge(this.services, this.row.projectId));
    if (!forge.token) {
      const message = `Link your ${FORGES[forge.kind].name} account, or have a maintainer give a token in the project's settings.`;
      throw new Refusal(409, 'no_forge', message);
    }
    const { branch, base, pushedCommit } = await this.#branchStatus();
    if (!pushedCommit) throw new Refusal(409, 'not_pushed', `Push ${branch} first.`);
    return { forge, pushed: { ...this.#publisher, branch, base, commit: pushedCommit } };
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
    const file = await packWork(this.#session.workspace, this.#mirror, await this.#branchStatus(), format);
    this.#record({ action: `${format}.downloaded`, subject: this.row.branch });
    return file;
  }

  get #session(): Session {
    return this.services.sessions.get(this.row.id);
  }

  get #publisher(): Publisher {
    return { session: this.#session.row, person: this.person, byAgent: this.byAgent };
  }

  /** A fetch may change its default branch. */
  get #mirror(): ProjectMirror {
    return this.services.projects.mirrorOf(this.row.projectId);
  }

  #lister(): Lister {
    return new Lister(this.#session.workspace, this.#mirror, () =>
      scannerFor(this.services, this.row.projectId),
    );
  }

  #branchStatus(executor: Executor = this.#session.workspace): Promise<BranchStatus> {
    const { row } = this.#session;
    return branchStatusOf(executor, this.#mirror, row, rebasesOf(this.services.database, row.id));
  }

  /** `work` may give a warning. */
  #act(doing: string, work: () => Promise<string | void>): Promise<Publication> {
    return this.#session.workspace.claim(doing, async () => this.publication((await work()) ?? undefined));
  }

  async #alone<Result>(work: (held: Held) => Promise<Result>): Promise<Result> {
    const { intents, sessions } = this.services;
    const session = this.#session;
    const { id: sessionId, workspace, log } = session;
    await workspace.ready();
    const variables = await sessions.environmentOf(session);
    try {
      return await workspace.alone(async (holder) => {
        const mirror = this.#mirror;
        const branchStatus = await this.#branchStatus(holder);
        return work({ sessionId, holder, intents, mirror, branchStatus, variables });
      });
    } catch (error) {
      // It may quote a hook, which had the secret variables.
      if (error instanceof Refusal || error instanceof SandboxError)
        error.message = log.mask.secrets().mask(error.message);
      throw error;
    }
  }

  /** A turn that starts later waits for the lock. */
  #aloneAtRest<Result>(work: (held: Held) => Promise<Result>): Promise<Result> {
    return this.#alone((held) => {
      requireAgentsAtRest(this.#session);
      return work(held);
    });
  }

  #record(action: RecordedAction): void {
    recordAction(this.services, this.row, this.person, { ...action, byAgent: this.byAgent });
  }

  #obstaclesTo(branch: string, files: PushedFile[]): PushObstacle[] {
    if (branch === this.#mirror.defaultBranch) {
      const { code, message } = defaultBranchRefused(409, branch, NO_BRANCH_ADVICE);
      return [{ code, message }];
    }
    return this.services.hooks.flatMap((hooks) => hooks.obstacleToPush?.(this.#session.row, files) ?? []);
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
}
