import type { Author } from '@/lib/protocol/accounts';
import {
  type CapList,
  type Caps,
  capKeyOf,
  caps,
  DEFAULT_SESSION_USD,
  dayOf,
  formatAmount,
  type Meter,
  type MeterChange,
  metersFor,
  monthUpTo,
  type Used,
} from '@/lib/protocol/spending';
import { recordAudit } from '@/server/db/audit';
import {
  findSessionCaps,
  findUserCaps,
  listUsersWithCaps,
  saveSessionCaps,
  saveUserCaps,
} from '@/server/db/caps';
import { spentIn } from '@/server/db/daily-spending';
import type { Database } from '@/server/db/database';
import { sessionSpending } from '@/server/db/model-calls';
import { readPolicy, savePolicy } from '@/server/db/policies';
import type { SessionRow } from '@/server/db/sessions';
import { findUser } from '@/server/db/users';
import { notFound } from '@/server/platform/refusal';
import { ModelError } from './model';

const POLICY = { topic: 'caps', schema: caps };

/** A session's calls are charged to its owner, whoever sent the message. */
interface Payer {
  ownerId: string;
  /** The session's. */
  id?: string;
}

function defaultCaps(database: Database): Caps {
  return { sessionUsd: DEFAULT_SESSION_USD, ...readPolicy(database, POLICY) };
}

function usedThisMonth(database: Database, userId: string): Used {
  const { costUsd, unpricedTokens } = spentIn(database, monthUpTo(dayOf(new Date())), userId);
  return { usd: costUsd ?? 0, tokens: unpricedTokens };
}

/** The caps that are set, the month's first. */
export function metersOf(database: Database, { ownerId, id }: Payer): Meter[] {
  const own = id === undefined ? {} : findSessionCaps(database, id);
  const limits = { ...defaultCaps(database), ...findUserCaps(database, ownerId), ...own };
  return [
    ...metersFor('month', limits, () => usedThisMonth(database, ownerId)),
    ...(id === undefined ? [] : metersFor('session', limits, () => sessionSpending(database, id))),
  ];
}

/** The cap in this unit that is used up, if one is. */
export function reachedCap(database: Database, payer: Payer, unit: Meter['unit']): Meter | undefined {
  return metersOf(database, payer).find((meter) => meter.unit === unit && meter.used >= meter.cap);
}

export function requireBudget(database: Database, payer: Payer, unit: Meter['unit']): void {
  const reached = reachedCap(database, payer, unit);
  if (!reached) return;
  const cap = formatAmount(reached.cap, unit) + (unit === 'tokens' ? ' for models with no price' : '');
  const raise = 'An admin can raise it from this message, and the next message then carries on.';
  throw reached.scope === 'session'
    ? new ModelError(
        'session_cap',
        `This session has reached its cap of ${cap}. ${raise} Or start a new session.`,
      )
    : new ModelError(
        'monthly_cap',
        `This session's owner has reached their monthly cap of ${cap}. ${raise} It starts afresh on the first of the month (UTC).`,
      );
}

export function listCaps(database: Database): CapList {
  return {
    defaults: defaultCaps(database),
    people: listUsersWithCaps(database).map((user) => ({ ...user, month: usedThisMonth(database, user.id) })),
  };
}

/** Replaces one person's caps, or without an account the defaults. */
export function saveCaps(database: Database, after: Caps, person: Author, account?: Author): void {
  database.transaction(() => {
    const before = account ? findUserCaps(database, account.id) : defaultCaps(database);
    if (account) saveUserCaps(database, account.id, after);
    else savePolicy(database, POLICY, after);
    recordAudit(database, {
      category: 'settings',
      action: 'caps.changed',
      subject: account?.name ?? 'Default caps',
      person,
      details: { userId: account?.id, before, after },
    });
  });
}

/** Changes one cap that holds for a session, and leaves the others as they are. */
export function changeMeter(
  database: Database,
  session: SessionRow,
  change: MeterChange,
  person: Author,
): void {
  const { id: sessionId, projectId, ownerId } = session;
  const changed = { [capKeyOf(change)]: change.cap };
  const owner = findUser(database, ownerId);
  if (!owner) throw notFound('user');
  if (change.scope === 'month')
    return saveCaps(database, { ...findUserCaps(database, ownerId), ...changed }, person, owner);
  database.transaction(() => {
    const before = findSessionCaps(database, sessionId);
    const after = { ...before, ...changed };
    saveSessionCaps(database, sessionId, after);
    recordAudit(database, {
      category: 'settings',
      action: 'caps.changed',
      subject: `One session of ${owner.name}`,
      person,
      projectId,
      sessionId,
      details: { before, after },
    });
  });
}
