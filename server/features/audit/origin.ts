// Who allowed that? It leads from a decision to the person behind its rule, hook or mode.
import { and, asc, eq, inArray, isNotNull, like, lt, not, or, type SQL, sql } from 'drizzle-orm';
import { type Author, authorOf } from '@/lib/protocol/accounts';
import type { NamedAuditEntry, Responsible } from '@/lib/protocol/audit';
import { MAIN_AGENT } from '@/lib/protocol/events';
import type { Database } from '@/server/db/database';
import { eventsOfTypes } from '@/server/db/events';
import { auditLog } from '@/server/db/schema/audit';
import { findUser } from '@/server/db/users';
import { selectAudit } from './search';

const MAX_REMEMBERED = 10_000;

interface Cause {
  origin?: NamedAuditEntry;
  responsible?: Responsible;
}

const causeIn = (origin: NamedAuditEntry | undefined, act: Responsible['act']): Cause => ({
  origin,
  responsible: origin?.person && { person: origin.person, act, at: origin.at },
});

/** Explains the entries of one answer, newest first. Most share their cause with the one before, so it is kept. */
export class Origins {
  readonly #known = new Map<string, { cause: Cause; since: number; until: number }>();

  constructor(private readonly database: Database) {}

  withResponsible(entry: NamedAuditEntry): NamedAuditEntry {
    const { person, outcome, at } = entry;
    const responsible: Responsible | undefined =
      person && outcome ? { person, act: 'answered', at } : this.causeOf(entry).responsible;
    return { ...entry, responsible };
  }

  /** Where a person answered, it is of the rule that asked. */
  causeOf(entry: NamedAuditEntry): Cause {
    const { category, action, outcome, projectId, sessionId, rule, layer, person, details } = entry;
    if (category !== 'decision') return {};
    if (action === 'mode.changed') return this.#chooserOf(entry);
    if (!outcome) return {};
    if (details?.by === 'mode') return this.#policyBehind(entry);
    if (details?.by === 'hook')
      return this.#latest(entry, ['hook', projectId], trustedTheHooks(entry), (origin) =>
        causeIn(origin, 'trusted the hook'),
      );
    const added = addedTheRule(entry);
    if (!added) return {};
    const key = ['rule', rule, layer, outcome, Boolean(person), projectId, layer === 'session' && sessionId];
    const act = layer === 'repository' ? 'trusted the rule' : 'added the rule';
    return this.#latest(entry, key, added, (origin) => causeIn(origin, act));
  }

  /** Who chose the mode that the approval of a session's plan is about to lead to. */
  chooserAfterPlan(sessionId: string, mode: string): Author | undefined {
    const next = { id: Number.MAX_SAFE_INTEGER, at: new Date().toISOString(), sessionId, subject: mode };
    return this.#plannerOf({ ...next, category: 'decision', action: 'mode.changed' }).responsible?.person;
  }

  #policyBehind(entry: NamedAuditEntry): Cause {
    const { outcome, sessionId, details = {} } = entry;
    const reason = typeof details.reason === 'string' ? details.reason : '';
    if (outcome === 'allow' || / mode( asks nobody)?$/.test(reason))
      return this.#modeBefore(entry, String(details.mode));
    const name = reason.includes('switched off') ? 'offline' : reason.includes('read-only') && 'read-only';
    // Such as a private address, which is refused whatever anybody chose.
    if (!name) return {};
    const switchedOn = and(
      inSession(entry, ['mode.changed', 'switches.changed']),
      like(auditLog.subject, `%${name}%`),
      not(sql`${auditLog.details} like ${`%${name}%`}`),
    );
    // A subagent may be read-only by its type.
    const byType = name === 'read-only' && details.agent !== MAIN_AGENT;
    return this.#latest(entry, [name, sessionId, byType], switchedOn, (origin) => {
      if (origin) return causeIn(origin, 'chose the mode');
      return byType ? {} : this.#start(entry);
    });
  }

  /** A call that waited, as a plan does, is recorded after changes that it was not judged by. */
  #modeBefore(entry: NamedAuditEntry, mode: string): Cause {
    const toMode = or(eq(auditLog.subject, mode), like(auditLog.subject, `${mode}, %`));
    return this.#latest(
      entry,
      ['mode', entry.sessionId, mode],
      and(inSession(entry, ['mode.changed']), toMode),
      (change) => (change ? this.#chooserOf(change) : this.#start(entry)),
    );
  }

  /** Approving a plan changes the mode, to one that somebody else may have chosen. */
  #chooserOf(change: NamedAuditEntry): Cause {
    return this.#storedWith(change, 'plan.approved')
      ? this.#plannerOf(change)
      : causeIn(change, 'chose the mode');
  }

  #plannerOf(change: NamedAuditEntry): Cause {
    const planned = this.#before(change, inSession(change, ['mode.planned']));
    // Whoever asked for a plan left the mode after it as it was.
    if (!planned) return this.#modeBefore(change, 'plan');
    // The chosen mode has been forbidden since, and Berth took the next.
    if (modeIn(planned) !== modeIn(change)) return {};
    // A session that is sent back to planning keeps its mode for afterwards.
    const sentBack = this.#storedWith(planned, 'mode.changed');
    return sentBack ? this.#modeBefore(sentBack, modeIn(planned)) : causeIn(planned, 'chose the mode');
  }

  #storedWith(entry: NamedAuditEntry, action: string): NamedAuditEntry | undefined {
    return this.#before(entry, and(inSession(entry, [action]), eq(auditLog.at, entry.at)));
  }

  #start(entry: NamedAuditEntry): Cause {
    const person = this.#starterOf(entry);
    return { responsible: person && { person, act: 'started the session' } };
  }

  /** The owner that an entry names may have been handed the session. A deleted one has only its entries to tell. */
  #starterOf(entry: NamedAuditEntry): Author | undefined {
    const { database } = this;
    const { sessionId = '' } = entry;
    const [first] = eventsOfTypes(database, sessionId, ['owner.changed']);
    if (first) return first.from;
    const oldest = database
      .select({ ownerId: auditLog.ownerId })
      .from(auditLog)
      .where(
        and(
          eq(auditLog.sessionId, sessionId),
          or(isNotNull(auditLog.ownerId), eq(auditLog.action, 'session.handed_over')),
        ),
      )
      .orderBy(asc(auditLog.id))
      .limit(1)
      .get();
    const user = oldest?.ownerId ? findUser(database, oldest.ownerId) : undefined;
    return user && authorOf(user);
  }

  #latest(
    entry: NamedAuditEntry,
    terms: unknown[],
    condition: SQL | undefined,
    explain: (found?: NamedAuditEntry) => Cause,
  ): Cause {
    const key = JSON.stringify(terms);
    const known = this.#known.get(key);
    if (known && known.since < entry.id && entry.id <= known.until) return known.cause;
    const found = this.#before(entry, condition);
    const cause = explain(found);
    if (this.#known.size >= MAX_REMEMBERED) this.#known.clear();
    this.#known.set(key, { cause, since: found?.id ?? 0, until: entry.id });
    return cause;
  }

  #before({ id }: NamedAuditEntry, condition: SQL | undefined): NamedAuditEntry | undefined {
    return selectAudit(this.database, and(lt(auditLog.id, id), condition), 1)[0];
  }
}

const modeIn = ({ subject }: NamedAuditEntry): string => subject.split(',', 1).join('');

function inSession({ sessionId = '' }: NamedAuditEntry, actions: string[]): SQL | undefined {
  return and(eq(auditLog.sessionId, sessionId), inArray(auditLog.action, actions));
}

function trustedTheHooks({ projectId }: NamedAuditEntry): SQL | undefined {
  return and(
    eq(auditLog.category, 'rules'),
    eq(auditLog.action, 'trust.given'),
    sql`+${auditLog.projectId} = ${projectId}`,
    sql`json_extract(${auditLog.details}, '$.name') = 'hooks'`,
  );
}

function addedTheRule({
  rule,
  layer,
  outcome,
  person,
  projectId,
  sessionId,
}: NamedAuditEntry): SQL | undefined {
  if (!rule || !layer) return undefined;
  // A deny rule asks too, where it cannot be told whether it fits.
  const lists = person ? ['ask', 'deny'] : [outcome];
  // Nobody adds a repository's rule through Berth, but a maintainer trusts those that allow.
  const [field, spellings] =
    layer === 'repository'
      ? ['$.grants', lists.includes('allow') ? [`Allow: ${rule}`] : []]
      : ['$.added', lists.map((list) => `${list} ${rule}`)];
  return and(
    eq(auditLog.category, 'rules'),
    eq(auditLog.layer, layer),
    // The plus keeps SQLite on the few changes of rules, and off the many entries of a project.
    layer === 'organisation' ? undefined : sql`+${auditLog.projectId} = ${projectId}`,
    layer === 'session' ? sql`${auditLog.sessionId} = ${sessionId}` : undefined,
    sql`exists (select 1 from json_each(${auditLog.details}, ${field}) where ${inArray(sql`value`, spellings)})`,
  );
}
