import { handoverAnswer, newOwner } from '@/lib/protocol/members';
import type { Auth } from '@/server/auth/auth';
import { offersTo } from '@/server/auth/session-people';
import type { Database } from '@/server/db/database';
import { defineRoute, type Route } from '@/server/http/route';
import { notFound } from '@/server/platform/refusal';
import { declineOffer, handOver, takeOver, withdrawOffer } from '@/server/session/handover';
import type { Sessions } from '@/server/session/sessions';

export function handoverRoutes(services: { database: Database; auth: Auth; sessions: Sessions }): Route[] {
  const { database, auth, sessions } = services;
  return [
    defineRoute('put', '/sessions/{id}/owner', {
      summary:
        'Ask a developer or maintainer to take a session over; an admin who names themselves has it at once',
      description:
        "The request waits in that person's inbox, and ends if they leave the project or become a " +
        "reviewer. After a handover no past owner's approval of a plan counts, but an approved plan stays " +
        'approved.',
      access: 'session:manage',
      body: newOwner,
      async handle({ session, user, body }) {
        const settled = handOver(database, sessions.get(session.id), body.userId, user);
        auth.changes.announce();
        await settled;
      },
    }),
    defineRoute('delete', '/sessions/{id}/handover', {
      summary: 'Withdraw the request to take a session over',
      access: 'session:manage',
      handle({ session, user }) {
        withdrawOffer(database, sessions.get(session.id), user);
        auth.changes.announce();
      },
    }),
    defineRoute('post', '/handovers/{id}', {
      summary: 'Accept or decline the session with this id, which you were asked to take over',
      access: 'user',
      body: handoverAnswer,
      async handle({ user, params, body }) {
        const offer = offersTo(database, user).find(({ session }) => session.id === params.id);
        if (!offer) throw notFound('handover');
        const session = sessions.get(params.id);
        if (body.decision === 'decline') declineOffer(database, session, user);
        const settled =
          body.decision === 'accept' ? takeOver(database, session, user, offer.offeredBy) : undefined;
        auth.changes.announce();
        await settled;
      },
    }),
  ];
}
