// Reads what a hint points to, stores each label and mention once, and carries each stored one to its end.
import { setImmediate as nextRound } from 'node:timers/promises';
import { type User, authorOf } from '@/lib/protocol/accounts';
import { messageOf } from '@/lib/protocol/errors';
import { TRIGGER_SOURCE } from '@/lib/protocol/triggers';
import { headOf } from '@/lib/text/cut';
import { findRights, obstacleToWork, roleIn, roleMay } from '@/server/auth/access';
import { setOpenToProject } from '@/server/auth/session-people';
import { recordAudit } from '@/server/db/audit';
import { findSession, type SessionRow, updateSession } from '@/server/db/sessions';
import type { Core } from '@/server/feature';
import {
  type ForgeClient,
  forgeOf,
  hasFault,
  type Issue,
  type Target,
  unlessMissing,
} from '@/server/features/forge';
import type { ForgeAccounts } from '@/server/features/forge-accounts';
import type { PullRequests } from '@/server/features/pull-requests';
import type { Hint } from '@/server/features/webhooks';
import { diskFull } from '@/server/http/errors';
import { Refusal } from '@/server/platform/refusal';
import { nameOf, steeringOf, taskOf } from './briefing';
import { mentions } from './mentions';
import {
  addDeliveries,
  type Delivery,
  findDelivery,
  findSettings,
  openDeliveries,
  saveSettings,
  sessionsAt,
  type SettingsRow,
  updateDelivery,
} from './queries';
import { readDeliveries } from './reading';
import { clientOf, safelyBefore, sessionsUrl } from './settings';

const MAX_FAILURES = 10;
/** Forges keep times to the second, so a reading this soon after a change may have missed another. */
const SETTLED_MS = 2000;
const EDITED =
  'This mention may have been edited before Berth read it, so nothing was started. Write it in a new comment.';

export interface TriggerServices extends Core {
  forgeAccounts: ForgeAccounts;
  pullRequests: PullRequests;
}

type Outcome = Partial<Delivery> & Pick<Delivery, 'status'>;
type StartListener = (sessionId: string, owner: User) => void;

/** Nobody who may not work here gets an answer, so a stranger cannot make Berth write. */
const silently = (detail: string): Outcome => ({ status: 'refused', detail });
const aloud = (detail: string): Outcome => ({ status: 'refused', detail, answer: detail });
const messageIdOf = ({ id }: Delivery): string => `trigger-${id}`;
const isOpen = (delivery?: Delivery): delivery is Delivery =>
  delivery?.status === 'received' || !!delivery?.answer;
/** No other request would fare better. */
const stopsAll = (error: unknown): boolean => hasFault(error, 'rate-limit') || hasFault(error, 'bad-token');
const isTemporary = (error: unknown): boolean => !(error instanceof Refusal) || error.status >= 500;

export class Triggers {
  readonly #startListeners: StartListener[] = [];
  /** For each project, when a poll first read each state of an issue, and whether a later one has. It saves requests. */
  readonly #read = new Map<string, Map<string, { at: number; settled: boolean }>>();

  constructor(private readonly services: TriggerServices) {}

  /** The listener runs in the transaction that stores a new session. */
  onStart(listener: StartListener): void {
    this.#startListeners.push(listener);
  }

  /** Whether this comment on the session's pull request reaches its agent as a mention. */
  steers(session: SessionRow, person: User, text: string): boolean {
    const { database } = this.services;
    const mention = findSettings(database, session.projectId)?.mention;
    return !!mention && mentions(text, mention) && findRights(database, person, session)?.drive === true;
  }

  async hear({ projectId, issue, pull }: Hint, signal: AbortSignal): Promise<string | undefined> {
    const client = await clientOf(this.services, projectId);
    const errors: unknown[] = [];
    /** One issue or delivery that fails holds up no other. */
    const note = (error: unknown): void => {
      signal.throwIfAborted();
      if (stopsAll(error)) throw error;
      errors.push(error);
    };
    if (pull !== undefined)
      await this.#readOne(client, projectId, { kind: 'pull', number: pull }).catch(note);
    else if (issue !== undefined)
      await this.#readOne(client, projectId, { kind: 'issue', number: issue }).catch(note);
    else await this.#poll(client, projectId, note, signal).catch(note);

    const { database } = this.services;
    const told = new Set<string>();
    const finish = async (id: number): Promise<void> => {
      await nextRound(undefined, { signal });
      // Read again before each step, since triggers can be turned off during any wait.
      const delivery = findDelivery(database, id);
      if (!isOpen(delivery)) return;
      const changes = await this.#step(client, delivery, signal);
      updateDelivery(database, id, { ...changes, text: null, failures: 0 });
      if (changes.detail) told.add(changes.detail);
      return finish(id);
    };
    for (const id of openDeliveries(database, projectId)) await finish(id).catch(note);
    if (errors.length > 0) throw errors[0];
    return headOf([...told].join(' '), 1000) || undefined;
  }

  async #readOne(client: ForgeClient, projectId: string, target: Target): Promise<void> {
    const issue = await client.issue(target).catch(unlessMissing);
    if (issue) await this.#store(client, projectId, issue);
  }

  async #poll(
    client: ForgeClient,
    projectId: string,
    note: (error: unknown) => void,
    signal: AbortSignal,
  ): Promise<void> {
    const { database } = this.services;
    const before = findSettings(database, projectId);
    if (!before) return;
    let polledAt = new Date().toISOString();
    const read = new Map<string, { at: number; settled: boolean }>();
    for (const issue of await client.changedSince(safelyBefore(before.polledAt))) {
      signal.throwIfAborted();
      const state = `${issue.kind} ${issue.number} ${issue.updatedAt}`;
      const { at = Date.now(), settled } = this.#read.get(projectId)?.get(state) ?? {};
      read.set(state, { at, settled: Date.now() - at > SETTLED_MS });
      if (settled) continue;
      try {
        await this.#store(client, projectId, issue).catch(unlessMissing);
      } catch (error) {
        note(error);
        read.delete(state);
        // What may yet be read is looked for again.
        if (hasFault(error, 'unavailable') || hasFault(error, 'forbidden')) polledAt = before.polledAt;
      }
    }
    this.#read.set(projectId, read);
    const now = findSettings(database, projectId);
    if (now && isSame(before, now)) saveSettings(database, { ...now, polledAt });
    else this.#read.delete(projectId);
  }

  async #store(client: ForgeClient, projectId: string, issue: Issue): Promise<void> {
    const { database } = this.services;
    const before = findSettings(database, projectId);
    if (!before) return;
    const found = await readDeliveries(client, issue, {
      ...before,
      apiUrl: client.forge.apiUrl,
      sessionsUrl: sessionsUrl(this.services),
    });
    const now = findSettings(database, projectId);
    if (now && !isSame(before, now)) return this.#store(client, projectId, issue);
    if (now) addDeliveries(database, found);
  }

  /** Each step can be repeated. It rejects for as long as another try is worth making. */
  async #step(client: ForgeClient, delivery: Delivery, signal: AbortSignal): Promise<Partial<Delivery>> {
    const { database, settings } = this.services;
    const { id, projectId, key, status, answer, failures } = delivery;
    try {
      if (status === 'received') return await this.#act(client, delivery);
      const posted = (await client.comments(delivery)).some((comment) => comment.key === key);
      if (answer && !posted) await client.comment(delivery, answer, key);
      return { answer: null };
    } catch (error) {
      signal.throwIfAborted();
      if (stopsAll(error)) throw error;
      if (isTemporary(error) && failures < MAX_FAILURES) {
        updateDelivery(database, id, { failures: failures + 1 });
        throw error;
      }
      const reason = messageOf(error);
      if (status !== 'received')
        return { answer: null, detail: `${delivery.detail} Berth could not answer. ${reason}` };
      // The reason is for the project's members, and the repository may be public.
      const page = `${settings.publicUrl}/projects/${projectId}/automation`;
      return {
        status: 'failed',
        detail: reason,
        answer: `Berth could not start a session. [The project's page](${page}) says why.`,
      };
    }
  }

  async #act(client: ForgeClient, delivery: Delivery): Promise<Outcome> {
    const { database, forgeAccounts } = this.services;
    const { projectId, forgeUserId, login } = delivery;
    if (forgeOf(this.services, projectId)?.apiUrl !== delivery.apiUrl)
      return silently("The project's forge has been changed since, so nothing was started.");
    const person = forgeAccounts.personFor(projectId, forgeUserId);
    if (!person) return silently(`No active account in Berth is linked to ${login}, so nothing was started.`);
    if (!roleMay(roleIn(database, person, projectId), 'work'))
      return silently(
        `${person.name} is no developer or maintainer of this project, so nothing was started.`,
      );

    const [issue, comments] = await Promise.all([client.issue(delivery), client.comments(delivery)]);
    // With a session it is one that a killed server began.
    if (!delivery.sessionId) {
      // As after a backup is restored.
      if (comments.some(({ key }) => key === delivery.key))
        return silently('Berth has answered this before.');
      if (delivery.cause === 'mention' && delivery.text === null) return aloud(EDITED);
      const atWork = this.#sessionAt(delivery, person);
      if (atWork) return this.#steer(delivery, person, atWork);
      if (issue.state !== 'open')
        return aloud(
          `The ${issue.kind === 'issue' ? 'issue' : 'pull request'} is closed, so nothing was started.`,
        );
    }
    const text = taskOf(delivery, person, issue, comments);
    const sessionId = delivery.sessionId ?? (await this.#open(delivery, person, issue));
    this.#send(sessionId, delivery, person, text);
    const url = sessionsUrl(this.services) + sessionId;
    return {
      status: 'started',
      detail: `A session was started for ${person.name}.`,
      answer: `Berth is working on this for \`${login}\` in [a session](${url}). It will send [a plan to review](${url}/plan) first.`,
    };
  }

  /** Of several, the person's own, or else one that they may drive. */
  #sessionAt(delivery: Delivery, person: User): SessionRow | undefined {
    const { database, pullRequests } = this.services;
    const { projectId, kind, number } = delivery;
    const ids = [
      ...(kind === 'pull' ? pullRequests.sessionsOf(projectId, number) : []),
      ...sessionsAt(database, projectId, delivery),
    ];
    const rows = ids.flatMap((id) => findSession(database, id) ?? []);
    return (
      rows.find(({ ownerId }) => ownerId === person.id) ??
      rows.find((row) => findRights(database, person, row)?.drive) ??
      rows[0]
    );
  }

  #steer(delivery: Delivery, person: User, session: SessionRow): Outcome {
    const { database } = this.services;
    const link = `[a session](${sessionsUrl(this.services)}${session.id})`;
    const taken = `This ${delivery.kind === 'issue' ? 'issue' : 'pull request'} has a session already`;
    const refusal = (detail: string): Outcome => ({
      status: 'refused',
      detail,
      answer: detail.replace('a session', link),
    });
    // As when an issue is opened with both the mention and the label.
    if (delivery.cause === 'label') return (session.ownerId === person.id ? silently : refusal)(`${taken}.`);
    if (!findRights(database, person, session)?.drive)
      return refusal(`${taken}, which only its owner, a maintainer or an invited developer may steer.`);
    if (obstacleToWork(database, session, person.id))
      return refusal(`${taken}, whose owner may no longer work here. An admin can take it over.`);
    this.#send(session.id, delivery, person, steeringOf(delivery, person));
    return {
      status: 'steered',
      sessionId: session.id,
      detail: `It was passed on to the session, from ${person.name}.`,
      answer: `Berth has passed this on to the agent in ${link}.`,
    };
  }

  #send(sessionId: string, delivery: Delivery, person: User, text: string): void {
    const message = { id: messageIdOf(delivery), text, source: TRIGGER_SOURCE };
    this.services.sessions.get(sessionId).send(message, authorOf(person));
  }

  async #open(delivery: Delivery, person: User, issue: Issue): Promise<string> {
    const { database, disk, sessions } = this.services;
    const { id, projectId, cause, login } = delivery;
    if (disk.isFull()) throw diskFull();
    const onStored = (sessionId: string): void => {
      updateDelivery(database, id, { sessionId });
      updateSession(database, sessionId, { title: headOf(`#${issue.number} ${issue.title}`, 200) });
      setOpenToProject(database, sessionId, true, person);
      const entry = { action: 'session.triggered', subject: nameOf(issue), details: { cause, login } };
      recordAudit(database, { category: 'settings', ...entry, person, projectId, sessionId });
      for (const listener of this.#startListeners) listener(sessionId, person);
    };
    const pullRequest = issue.kind === 'pull' ? issue.number : undefined;
    const naming = { issue: issue.number, title: issue.title };
    const session = await sessions.create({ projectId, mode: 'plan', pullRequest }, person, {
      fillLog: onStored,
      naming,
    });
    return session.id;
  }
}

const isSame = (one: SettingsRow, other: SettingsRow): boolean =>
  one.label === other.label && one.mention === other.mention && one.since === other.since;
