import {
  budget,
  capList,
  caps,
  dayOf,
  daysIn,
  MAX_PERIOD_DAYS,
  meterChange,
  monthUpTo,
  type Period,
  periodQuery,
  type SpendingReport,
  spendingReport,
} from '@/lib/protocol/spending';
import { requireAccount, requireSession } from '@/server/auth/access';
import { reportSpending } from '@/server/db/daily-spending';
import type { Core } from '@/server/feature';
import type { Teams } from '@/server/features/team';
import { defineRoute, type Route } from '@/server/http/route';
import { changeMeter, listCaps, metersOf, saveCaps } from '@/server/model/budget';
import { Refusal } from '@/server/platform/refusal';

export function spendingRoutes({ database, models, sessions, teams }: Core & { teams: Teams }): Route[] {
  function report({ from, to = dayOf(new Date()) }: Partial<Period>, userId?: string): SpendingReport {
    const period = { from: from ?? monthUpTo(to).from, to };
    if (daysIn(period) < 1) throw new Refusal(400, 'invalid_request', 'The period ends before it begins.');
    if (daysIn(period) > MAX_PERIOD_DAYS)
      throw new Refusal(400, 'invalid_request', 'A period can be two years at most.');
    const found = reportSpending(database, period, userId);
    const nameOf = (id: string): string => models.endpoints.find(id)?.facts.name ?? 'a deleted endpoint';
    return {
      ...found,
      models: found.models.map((share) => ({
        ...share,
        name: `${share.model} at ${nameOf(share.endpointId)}`,
      })),
    };
  }

  return [
    defineRoute('get', '/spending', {
      summary: 'Get the spending of a period by day, user, project and model',
      description: 'By default this month, and at most two years. Days are in UTC.',
      access: 'admin',
      query: periodQuery,
      response: spendingReport,
      handle: ({ query }) => report(query),
    }),
    defineRoute('get', '/users/{id}/spending', {
      summary: "Get the spending of one person's sessions",
      access: 'self-or-admin',
      query: periodQuery,
      response: spendingReport,
      handle: ({ account, query }) => report(query, account.id),
    }),
    defineRoute('get', '/caps', {
      summary: "List the default caps, and each person's own with their month so far",
      access: 'admin',
      response: capList,
      handle: () => listCaps(database),
    }),
    defineRoute('put', '/caps', {
      summary: 'Replace the default caps',
      access: 'admin',
      body: caps,
      handle({ user, body }) {
        saveCaps(database, body, user);
        teams.resume(sessions);
      },
    }),
    defineRoute('put', '/users/{id}/caps', {
      summary: "Replace a person's own caps",
      access: 'admin',
      body: caps,
      handle({ user, params, body }) {
        saveCaps(database, body, user, requireAccount(database, user, params.id));
        teams.resume(sessions);
      },
    }),
    defineRoute('put', '/sessions/{id}/budget', {
      summary: "Change one cap: this session's own, or its owner's for the month",
      access: 'admin',
      body: meterChange,
      handle({ user, params, body }) {
        changeMeter(database, requireSession(database, user, params.id, 'view'), body, user);
        teams.resume(sessions);
      },
    }),
    defineRoute('get', '/users/{id}/budget', {
      summary: "Get a person's monthly caps, and how much of each is used",
      access: 'self-or-admin',
      response: budget,
      handle: ({ account }) => ({ meters: metersOf(database, { ownerId: account.id }) }),
    }),
    defineRoute('get', '/sessions/{id}/budget', {
      summary: "Get the caps on a session's model; its owner's month is for the owner and admins",
      access: 'session:view',
      response: budget,
      handle({ user, session }) {
        const seesMonth = user.id === session.ownerId || user.role === 'admin';
        const unit = models.unitOf(session);
        const meters = metersOf(database, session).filter((meter) => meter.unit === unit);
        return { meters: meters.filter(({ scope }) => scope === 'session' || seesMonth) };
      },
    }),
  ];
}
