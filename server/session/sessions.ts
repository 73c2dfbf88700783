import type { User } from '@/lib/protocol/accounts';
import { type EventPayload, MAIN_AGENT } from '@/lib/protocol/events';
import type { Mode } from '@/lib/protocol/permissions';
import type { NewSession } from '@/lib/protocol/sessions';
import { type NewAuditEntry, recordAudit } from '@/server/db/audit';
import type { Database } from '@/server/db/database';
import {
  deleteSession,
  findSession,
  insertSession,
  sessionIdsOfProject,
  sessionIdsWithStatus,
  sessionReader,
  type SessionRow,
  updateSession,
} from '@/server/db/sessions';
import { findUser } from '@/server/db/users';
import { newId } from '@/server/platform/ids';
import { logger } from '@/server/platform/logger';
import { notFound, Refusal } from '@/server/platform/refusal';
import type { ResolvedRef } from '@/server/projects/projects';
import type { Outbound } from '@/server/sandbox/network/outbound';
import type { WantedSpec } from '@/server/sandbox/on-demand-sandbox';
import { type AgentServices, environmentOf, setUpAgent } from './agent-setup';
import { archived, ArchivedWorkspace } from './archived-workspace';
import { byStage, type Extension, extensionsFor } from './extension';
import { catchUpOnHandover } from './handover';
import { Session } from './session';
import { Workspace } from './workspace';
import { WorkspaceLock } from './workspace-lock';

const SWEEP_MS = 5 * 60_000;

/** The mode that a session starts in, and its first events. */
export interface Opening {
  mode: Mode;
  events: EventPayload[];
}

/** What a feature that starts a session may add. A fork or a review also says where it begins. */
export type StartingPoint = (ResolvedRef | { ref?: undefined }) & {
  /** Called in the transaction that stores the session, before that is first loaded. */
  fillLog?(sessionId: string): void;
  /** For the project's pattern of branch names. */
  naming?: { issue?: number; title?: string };
};

export interface BranchWish extends Pick<NewSession, 'projectId' | 'ref' | 'branch' | 'pullRequest'> {
  sessionId: string;
  owner: User;
  start?: ResolvedRef;
  naming: StartingPoint['naming'];
}

export interface Beginning extends ResolvedRef {
  branch: string;
  /** Its tip, if it exists. */
  branchCommit?: string;
  /** Called in the transaction that stores the session. */
  onStored?(sessionId: string): void;
}

export interface SessionServices extends AgentServices {
  database: Database;
  outbound: Outbound;
  setups: { specOf(projectId: string): Promise<WantedSpec> };
  branches: { begin(wish: BranchWish): Promise<Beginning> };
  policies: { opening(projectId: string, wanted?: Mode): Promise<Opening> };
}

/** Creates and removes sessions, and holds in memory those that are in use. */
export class Sessions {
  readonly #open = new Map<string, { session: Session; usedAt: number }>();
  /** They outlast a reload, which archiving does while it holds one. */
  readonly #locks = new Map<string, WorkspaceLock>();
  readonly #removing = new Set<string>();
  readonly #sweeper = setInterval(() => this.#sweep(), SWEEP_MS).unref();
  #closed = false;

  private readonly services: SessionServices;

  constructor(services: Omit<SessionServices, 'extensions'>) {
    this.services = { ...services, extensions: [] };
  }

  /** Call it before any session is loaded. Features need this object first, so they cannot come with it. */
  extend(extensions: Extension[]): void {
    this.services.extensions = byStage([...this.services.extensions, ...extensions]);
    this.services.ruleBook.tools.add(extensions.flatMap(({ tools = [] }) => tools));
  }

  async create(
    { mode: wantedMode, readOnly, offline, model, team, ...wanted }: NewSession,
    owner: User,
    start?: StartingPoint,
  ): Promise<Session> {
    const { database, branches } = this.services;
    const { projectId } = wanted;
    const id = newId();
    const given = start?.ref === undefined ? undefined : { ref: start.ref, commit: start.commit };
    const beginning = await branches.begin({
      ...wanted,
      sessionId: id,
      owner,
      start: given,
      naming: start?.naming,
    });
    const { ref, commit, branch, branchCommit, warning } = beginning;
    const choice = this.services.models.choose(projectId, model);
    const { warnings } = await this.services.ruleBook.repository.settingsOf(projectId);
    const { mode, events } = await this.services.policies.opening(projectId, wantedMode);
    const spec = await this.services.setups.specOf(projectId);
    const toBeLayered = this.services.extensions.some(({ seed }) => seed?.has(projectId));
    const now = new Date().toISOString();
    database.transaction(() => {
      insertSession(database, {
        id,
        projectId,
        ownerId: owner.id,
        ref,
        baseCommit: commit,
        branch,
        branchCommit,
        sandboxId: this.services.sandboxes.allot(spec, { toBeLayered }),
        mode,
        readOnly,
        offline,
        team,
        endpointId: choice.endpointId,
        modelSize: choice.size,
        createdAt: now,
        updatedAt: now,
      });
      beginning.onStored?.(id);
      start?.fillLog?.(id);
    });
    const session = this.get(id);
    if (model) session.log.append(MAIN_AGENT, [{ type: 'model.chosen', ...choice }], owner.id);
    session.log.append(MAIN_AGENT, events, owner.id);
    for (const text of [warning, warnings.join('\n')]) {
      if (text) session.log.append(MAIN_AGENT, [{ type: 'notice.posted', level: 'warning', text }]);
    }
    // A failure shows in the session's state, and the next call tries again.
    session.workspace.ready().catch(() => undefined);
    return session;
  }

  /** Use the result at once: a session that nobody watches may leave memory later. */
  get(id: string): Session {
    if (this.#closed) throw new Refusal(503, 'stopping', 'The server is stopping. Try again in a moment.');
    if (this.#removing.has(id)) throw notFound('session');
    const session = this.#open.get(id)?.session ?? this.#load(id);
    this.#open.set(id, { session, usedAt: Date.now() });
    return session;
  }

  /** As `get`, but gives nothing for a session that is being removed. */
  find(id: string): Session | undefined {
    return this.#removing.has(id) ? undefined : this.get(id);
  }

  /** The variables of all that runs in the session. */
  environmentOf(session: Session): Promise<Record<string, string>> {
    return environmentOf(extensionsFor(session.row, this.services.extensions), session);
  }

  /** Carries on the turns and messages that the last server left. */
  resume(): void {
    for (const id of sessionIdsWithStatus(this.services.database, ['running', 'waiting'])) {
      try {
        const session = this.get(id);
        // The connections that waited for these ended with the last server.
        session.waits.withdrawAll('network');
        session.wake();
      } catch (error) {
        logger.error({ err: error, session: id }, 'A session could not be resumed');
      }
    }
  }

  /** Ends what runs for people who have lost the right to it. A session in which anything runs is in memory. */
  async enforceAuthority(): Promise<void> {
    await Promise.all([...this.#open.values()].map(({ session }) => session.authority.enforce()));
  }

  /** Drops it from memory, so that it is read again from its row. Its sockets reconnect. */
  async reload(id: string): Promise<void> {
    const session = this.#open.get(id)?.session;
    this.#open.delete(id);
    await session?.close('unloaded');
  }

  /** `deed` says for the audit log who deleted it, or why. */
  async remove(id: string, deed?: Pick<NewAuditEntry, 'action' | 'person' | 'details'>): Promise<void> {
    const { database, sandboxes } = this.services;
    const row = findSession(database, id);
    if (!row || this.#removing.has(id)) return;
    this.#removing.add(id);
    try {
      await this.#open.get(id)?.session.close('deleted');
      this.#open.delete(id);
      // The files go first: if that fails, the session is still listed and can be deleted again.
      await sandboxes.remove(row.sandboxId);
      await this.services.projects.archives.remove(id);
      for (const extension of this.services.extensions) await extension.forget?.(row);
      database.transaction(() => {
        deleteSession(database, id);
        const about = { subject: row.branch, projectId: row.projectId, sessionId: id, ownerId: row.ownerId };
        if (deed) recordAudit(database, { category: 'settings', ...about, ...deed });
      });
      this.#locks.delete(id);
    } finally {
      this.#removing.delete(id);
    }
  }

  async removeAllOf(projectId: string): Promise<void> {
    for (const id of sessionIdsOfProject(this.services.database, projectId)) await this.remove(id);
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearInterval(this.#sweeper);
    await Promise.all([...this.#open.values()].map(({ session }) => session.close('unloaded')));
  }

  #load(id: string): Session {
    const { database } = this.services;
    const row = findSession(database, id);
    if (!row) throw notFound('session');
    const session: Session = new Session(
      database,
      row,
      this.#workspaceOf(row),
      this.services.outbound,
      (agentId, profile) => setUpAgent(this.services, session, agentId, profile),
    );
    for (const extension of extensionsFor(row, this.services.extensions))
      session.onClose(extension.attach?.(session));
    // It comes after the look that brings back a lost volume.
    catchUpOnHandover(database, session);
    return session;
  }

  #workspaceOf(row: SessionRow): Workspace {
    const { id, projectId, ownerId, ref, baseCommit, branch, branchCommit } = row;
    const { database, projects, sandboxes } = this.services;
    const sandbox = sandboxes.get(row.sandboxId);
    const lock = this.#locks.get(id) ?? new WorkspaceLock();
    this.#locks.set(id, lock);
    const readRow = sessionReader(database, id);
    const requireVolume = (): void => {
      const now = readRow();
      if (!now || this.#removing.has(id)) throw notFound('session');
      if (now.archivedAt) throw archived();
    };
    const place = { lock, requireVolume };
    if (row.archivedAt) return new ArchivedWorkspace(sandbox, place);
    if (row.checkedOut) return new Workspace(sandbox, place);
    return new Workspace(sandbox, place, async () => {
      const author = findUser(database, ownerId);
      if (!author) throw notFound('user');
      const checkout = { sessionId: id, projectId, ref, commit: baseCommit, branch, branchCommit, author };
      const problems: string[] = [];
      const seeds = extensionsFor(row, this.services.extensions).flatMap(({ seed }) => seed ?? []);
      for (const seed of seeds) problems.push(...(await seed.copy(row)));
      requireVolume();
      problems.push(...(await projects.checkOut(sandbox, checkout)));
      for (const seed of seeds) problems.push(...(await seed.tidy(row)));
      const text = problems.join('\n');
      if (text) this.find(id)?.log.append(MAIN_AGENT, [{ type: 'notice.posted', level: 'warning', text }]);
      updateSession(database, id, { checkedOut: true });
      // If that fails, it goes with the session.
      await projects.archives.remove(id).catch(() => undefined);
    });
  }

  #sweep(): void {
    for (const [id, { session, usedAt }] of this.#open) {
      if (!session.dormant || Date.now() - usedAt < SWEEP_MS) continue;
      this.#open.delete(id);
      this.#locks.delete(id);
      void session.close('unloaded');
    }
  }
}
