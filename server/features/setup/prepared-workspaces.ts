// Keeps each project's prepared workspace current, gives new sessions their copies, and removes what nothing uses.
import { createHmac } from 'node:crypto';
import pLimit from 'p-limit';
import type { User } from '@/lib/protocol/accounts';
import { messageOf } from '@/lib/protocol/errors';
import type { PreparedWorkspace } from '@/lib/protocol/prepared';
import { roleIn, roleMay } from '@/server/auth/access';
import { findProject } from '@/server/db/projects';
import type { SessionRow } from '@/server/db/sessions';
import { findUser, isDisabled } from '@/server/db/users';
import type { Core } from '@/server/feature';
import { newId } from '@/server/platform/ids';
import { logger } from '@/server/platform/logger';
import { Refusal } from '@/server/platform/refusal';
import { copyFiles, OriginLost } from '@/server/sandbox/copy-files';
import { keyOf } from '@/server/sandbox/images';
import type { Extension } from '@/server/session/extension';
import { lockHash, makeRoomForArchive, tidyCopy } from './prepared-files';
import { PreparationRun, type Recipe, type RunServices } from './prepared-run';
import type { ProjectSetups } from './project-setups';
import { deletePrepared, insertPrepared, listPrepared, type PreparedRow, updatePrepared } from './queries';
import { judgeHost } from './unattended-network';
import type { Variables } from './variables';

const AT_ONCE = 2;
const REVIEW_MS = 60_000;
const RETRY_AFTER_MS = 60 * 60_000;
const KEEP_UNUSED_MS = 14 * 24 * 60 * 60_000;

interface Services extends RunServices, Pick<Core, 'auth' | 'vault'> {
  setups: ProjectSetups;
  variables: Variables;
}

/** Somebody's reason to have it prepared. Without one, it is renewed for the person whom the last was for. */
export interface Request {
  personId: string;
  /** Which outcome is not to stand, although nothing has changed. */
  redo?: 'failed' | 'any';
}

type Wanted = Recipe & { key: string };

const ageOf = (time: string): number => Date.now() - Date.parse(time);

export class PreparedWorkspaces implements Extension {
  readonly name = 'prepared-workspaces';
  readonly stage = 'project';
  /** A copy may hold the project's secrets. */
  readonly needsTrust = true;
  readonly #runs = new Map<string, { run: PreparationRun; projectId: string; done: Promise<void> }>();
  /** The prepared workspaces that are being copied. */
  readonly #copies = new Set<{ id: string }>();
  /** By project. Every fetch asks for them. */
  readonly #locks = new Map<string, { of: string; hash: string }>();
  readonly #running = pLimit(AT_ONCE);
  readonly #deciding = pLimit(1);
  readonly #removing = pLimit(1);
  #reviewDue = false;
  #timer?: NodeJS.Timeout;
  #stopped = false;

  constructor(private readonly services: Services) {}

  /** At boot. What the last server left half made is removed, and made again. */
  resume(): void {
    const { auth, database, ruleBook } = this.services;
    for (const row of listPrepared(database))
      if (row.status === 'building' && !this.#runs.has(row.id)) this.#retire(row);
    // Rules also change with each fetch, and with trust.
    ruleBook.onChange(() => this.#review());
    auth.changes.subscribe(() => this.#review());
    this.#timer = setInterval(() => this.#review(), REVIEW_MS).unref();
    this.#review();
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    clearInterval(this.#timer);
    await this.#deciding(() => {});
    for (const { run } of this.#runs.values()) run.stop('The server stopped.');
    await Promise.all([...this.#runs.values()].map(({ done }) => done));
    await this.#removing(() => {});
  }

  describe(projectId: string): PreparedWorkspace {
    const [row] = this.#rowsOf(projectId);
    if (!row || row.status === 'retired') return { status: 'none' };
    const { status, commit, startedAt, endedAt, bytes, failure } = row;
    const log = this.#runs.get(row.id)?.run.log ?? row.log;
    const ended = { endedAt: endedAt ?? undefined, bytes: bytes ?? undefined, failure: failure ?? undefined };
    return { status, commit, startedAt, log, ...ended };
  }

  /** What a session that started from it shows as its set-up's log. */
  logFor(projectId: string, id: string): string {
    const row = listPrepared(this.services.database, projectId).find((each) => each.id === id);
    const told = "This workspace is a copy of the project's prepared one, so the command did not run again.";
    return row?.log ? `${told} Its log there:\n\n${row.log}` : told;
  }

  /** Starts a preparation if the present one no longer fits. Does not wait for it, and never rejects. */
  async renew(projectId: string, request?: Request): Promise<void> {
    await this.#logged(this.#deciding(() => this.#decide(projectId, request)));
    void this.#collect();
  }

  async prepareAgain(projectId: string, person: User): Promise<void> {
    if (!(await this.#wanted(projectId)))
      throw new Refusal(409, 'no_setup', 'This project has no set-up command, or no commit.');
    await this.renew(projectId, { personId: person.id, redo: 'any' });
  }

  readonly seed: Extension['seed'] = {
    has: (projectId) => this.#rowsOf(projectId).some(({ status }) => status === 'ready'),
    copy: (row) => this.#copy(row).finally(() => void this.renew(row.projectId, { personId: row.ownerId })),
    tidy: async ({ id, projectId, sandboxId }) => {
      const { database, projects, sandboxes } = this.services;
      if (listPrepared(database, projectId).length === 0) return [];
      return tidyCopy(sandboxes.get(sandboxId), { restored: projects.archives.has(id) }).then(
        () => [],
        (error: unknown) => [messageOf(error)],
      );
    },
  };

  /** Its sandbox has been removed by now. */
  async forget(): Promise<void> {
    void this.#collect();
  }

  /**
   * Gives a sandbox that has never run a copy, if one was made from the lock files of this commit of `folder`. Over
   * another, a dependency that the commit has dropped would still be there.
   */
  async copyIfItFits(
    { projectId, folder, commit }: { projectId: string; folder: string; commit: string },
    sandboxId: string,
    signal: AbortSignal,
  ): Promise<boolean> {
    const { row, wanted } = (await this.#ready(projectId)) ?? {};
    if (!row || !wanted || row.locks !== (await lockHash(folder, commit, wanted.command))) return false;
    // The sandbox may have been removed meanwhile, and the prepared workspace retired.
    signal.throwIfAborted();
    if (!this.#rowsOf(projectId).some(({ id }) => id === row.id)) return false;
    return (await this.#copyTo(row, sandboxId)).length === 0;
  }

  async #ready(projectId: string): Promise<{ row: PreparedRow; wanted: Wanted } | undefined> {
    const wanted = this.seed?.has(projectId) ? await this.#wanted(projectId) : undefined;
    if (!wanted) return undefined;
    // If the image fails, the sandbox's start says so.
    const image = await this.services.sandboxes.imageOf(wanted.spec).catch(() => undefined);
    const row = this.#rowsOf(projectId).find(
      (each) => each.status === 'ready' && each.recipe === wanted.key && each.image === image,
    );
    return row && { row, wanted };
  }

  async #copy({ id: sessionId, projectId, sandboxId }: SessionRow): Promise<string[]> {
    const { archives } = this.services.projects;
    // A backup has the whole sandbox.
    if (archives.isFromBackup(sessionId)) return [];
    // Other lock files are no hindrance, since the set-up then runs over the copy.
    const ready = await this.#ready(projectId);
    return ready ? this.#copyTo(ready.row, sandboxId, archives.has(sessionId)) : [];
  }

  async #copyTo(row: PreparedRow, sandboxId: string, forArchive = false): Promise<string[]> {
    const { database, sandboxes } = this.services;
    const copy = { id: row.id };
    this.#copies.add(copy);
    try {
      updatePrepared(database, row.id, { usedAt: new Date().toISOString() });
      await copyFiles(sandboxes, row.id, sandboxId);
      if (forArchive) await makeRoomForArchive(sandboxes.get(sandboxId));
      return [];
    } catch (error) {
      if (error instanceof OriginLost) this.#retire(row);
      // On a full disk, tar complains of every file.
      const [cause] = messageOf(error).split('\n');
      return [`The prepared workspace could not be copied, so the set-up command runs. ${cause}`];
    } finally {
      this.#copies.delete(copy);
    }
  }

  #rowsOf(projectId: string): PreparedRow[] {
    return listPrepared(this.services.database, projectId).filter(({ status }) => status !== 'retired');
  }

  async #wanted(projectId: string): Promise<Wanted | undefined> {
    const { database, projects, setups, variables, vault } = this.services;
    if (!findProject(database, projectId)) return undefined;
    const { command } = (await setups.of(projectId)).inForce;
    const commit = command && (await projects.defaultCommit(projectId));
    if (!command || !commit) return undefined;
    const [spec, env] = await Promise.all([setups.specOf(projectId), variables.ofProject(projectId)]);
    // Keyed, since a plain hash would let a copy of the database confirm a guess at a secret.
    const key = createHmac('sha256', vault.derive('prepared workspaces'))
      .update(JSON.stringify([spec.image && keyOf(spec.image), command, env]))
      .digest('hex');
    return { projectId, commit, command, env, spec, key, secrets: variables.maskOf(projectId) };
  }

  async #locksOf({ projectId, commit, command }: Wanted): Promise<string> {
    const [known, of] = [this.#locks.get(projectId), `${commit} ${command}`];
    if (known?.of === of) return known.hash;
    const hash = await lockHash(this.services.projects.mirrorOf(projectId).folder, commit, command);
    this.#locks.set(projectId, { of, hash });
    return hash;
  }

  async #decide(projectId: string, request?: Request): Promise<void> {
    if (this.#stopped) return;
    const [last] = listPrepared(this.services.database, projectId);
    const inUse = request ?? (last && ageOf(last.usedAt) < KEEP_UNUSED_MS);
    const wanted = inUse ? await this.#wanted(projectId) : undefined;
    for (const row of this.#rowsOf(projectId)) if (row.recipe !== wanted?.key) this.#retire(row);
    if (wanted) {
      const locks = await this.#locksOf(wanted);
      const [present] = this.#rowsOf(projectId);
      const person = this.#whoMay(projectId, request?.personId ?? last?.personId);
      if (person && (!present || present.locks !== locks || (await this.#isDue(present, wanted, request))))
        this.#begin(wanted, locks, person, request ? undefined : last?.usedAt);
      else if (present?.status === 'ready') void this.#logged(this.#checkImage(present, wanted, request));
    }
  }

  /** Whether to prepare again from the same ingredients. */
  async #isDue(row: PreparedRow, { commit }: Wanted, request?: Request): Promise<boolean> {
    if (request?.redo === 'any') return true;
    if (row.status === 'failed') {
      const isOld = request !== undefined && ageOf(row.endedAt ?? row.startedAt) > RETRY_AFTER_MS;
      if (request?.redo === 'failed' || isOld || row.commit !== commit) return true;
    }
    for (const host of row.refused)
      if ((await judgeHost(this.services.ruleBook, row.projectId, host)).outcome === 'allow') return true;
    return false;
  }

  /** An image can change under its name, and finding that out may take as long as its build. */
  async #checkImage(row: PreparedRow, { spec }: Wanted, request?: Request): Promise<void> {
    const { sandboxes } = this.services;
    // Only somebody's request is worth pulling or building an image for.
    if (!request && (spec.image || sandboxes.status.phase !== 'ready')) return;
    const image = await sandboxes.imageOf(spec).catch(() => row.image);
    if (this.#stopped || image === row.image) return;
    this.#retire(row);
    await this.renew(row.projectId, { personId: request?.personId ?? row.personId });
  }

  /** The person, if they may start work in the project. */
  #whoMay(projectId: string, personId?: string): User | undefined {
    const { database } = this.services;
    const person = personId === undefined ? undefined : findUser(database, personId);
    if (!person || isDisabled(database, person.id)) return undefined;
    return roleMay(roleIn(database, person, projectId), 'work') ? person : undefined;
  }

  #begin(wanted: Wanted, locks: string, person: User, usedAt?: string): void {
    const { projectId, commit, key: recipe } = wanted;
    // One that is ready serves until the next is.
    for (const row of this.#rowsOf(projectId)) if (row.status !== 'ready') this.#retire(row);
    const [id, startedAt] = [newId(), new Date().toISOString()];
    const times = { startedAt, usedAt: usedAt ?? startedAt };
    const facts = { id, projectId, recipe, locks, commit, personId: person.id, ...times };
    insertPrepared(this.services.database, { ...facts, status: 'building', refused: [], log: '' });
    const run = new PreparationRun(this.services, id, wanted, person);
    const done = this.#logged(this.#running(() => this.#carryOut(run, projectId))).finally(() => {
      this.#runs.delete(id);
      // The rules may have changed meanwhile.
      void this.renew(projectId);
    });
    this.#runs.set(id, { run, projectId, done });
  }

  async #carryOut(run: PreparationRun, projectId: string): Promise<void> {
    const { database, disk, sandboxes } = this.services;
    const outcome = await run.run();
    // This ends its programs, and on a full disk it makes room for the record.
    const removed =
      outcome.status === 'failed' &&
      (await sandboxes.remove(run.id).then(
        () => true,
        () => false,
      ));
    const row = this.#rowsOf(projectId).find(({ id }) => id === run.id);
    // The next server makes it again.
    if (!row || this.#stopped) return;
    const ended = { ...outcome, endedAt: new Date().toISOString() };
    disk.makeRoom();
    database.transaction(() => {
      if (outcome.status === 'ready') {
        for (const older of this.#rowsOf(projectId)) if (older.id !== row.id) this.#retire(older);
      } else if (!removed) {
        this.#retire(row);
        return insertPrepared(database, { ...row, ...ended, id: newId() });
      }
      updatePrepared(database, row.id, ended);
    });
  }

  #retire({ id }: PreparedRow): void {
    updatePrepared(this.services.database, id, { status: 'retired' });
    this.#runs.get(id)?.run.stop('It is no longer wanted.');
  }

  #review(): void {
    for (const { run, projectId } of this.#runs.values())
      if (!this.#whoMay(projectId, run.person.id))
        run.stop(`It was stopped, because ${run.person.name} may no longer work in the project.`);
    if (this.#reviewDue || this.#stopped) return;
    this.#reviewDue = true;
    const reviewAll = async (): Promise<void> => {
      this.#reviewDue = false;
      const projectIds = new Set(listPrepared(this.services.database).map(({ projectId }) => projectId));
      for (const projectId of projectIds) await this.#logged(this.#decide(projectId));
      void this.#collect();
    };
    void this.#logged(this.#deciding(reviewAll));
  }

  #collect(): Promise<void> {
    const { database, sandboxes } = this.services;
    const removeUnused = async (): Promise<void> => {
      for (const { id, status } of listPrepared(database)) {
        if (this.#stopped) return;
        const busy = this.#runs.has(id) || [...this.#copies].some((copy) => copy.id === id);
        if (status !== 'retired' || busy || (await sandboxes.hasLayers(id))) continue;
        await this.#logged(sandboxes.remove(id).then(() => deletePrepared(database, id)));
      }
    };
    // One that waits will see all that this one would.
    return this.#stopped || this.#removing.pendingCount > 0
      ? Promise.resolve()
      : this.#logged(this.#removing(removeUnused));
  }

  #logged(work: Promise<void>): Promise<void> {
    return work.catch((error: unknown) => {
      if (!this.#stopped) logger.warn({ err: error }, 'A prepared workspace could not be looked after');
    });
  }
}
