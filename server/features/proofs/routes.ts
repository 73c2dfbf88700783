import { z } from 'zod';
import { proof, proofList } from '@/lib/protocol/proofs';
import type { ProjectSetups } from '@/server/features/setup';
import { defineRoute, type Route } from '@/server/http/route';
import { MAX_PER_SESSION, MAX_UNFINISHED, type Proofs } from './proofs';
import { KEPT_PROOFS } from './queries';
import type { Reports } from './reports';

export function proofRoutes(proofs: Proofs, reports: Reports, setups: ProjectSetups): Route[] {
  return [
    defineRoute('get', '/sessions/{id}/proofs', {
      summary: "List a session's proofs, oldest first, with their logs so far",
      description: `A session keeps its last ${KEPT_PROOFS}, and a fork starts with none.`,
      access: 'session:view',
      query: z.object({ last: z.coerce.number().int().min(1).default(KEPT_PROOFS).describe('Only so many') }),
      response: proofList,
      handle({ session, query }) {
        const { checks, required } = setups.checksOf(session.projectId);
        return {
          proofs: proofs.list(session.id, Math.min(query.last, KEPT_PROOFS)),
          hasChecks: checks.length > 0,
          required,
          unreported: reports.troubleOf(session.id),
        };
      },
    }),
    defineRoute('post', '/sessions/{id}/proofs', {
      summary: "Run the project's checks on the workspace's current commit, pushed or not",
      description:
        'It answers at once, with the proof that is under way for that commit if there is one. Uncommitted changes ' +
        `are no part of it. 429 while the session has ${MAX_PER_SESSION} unfinished proofs, or the server ${MAX_UNFINISHED}.`,
      access: 'session:drive',
      body: z.object({}),
      status: 202,
      response: proof,
      handle: ({ session, user }) => proofs.request(session, user),
    }),
    defineRoute('post', '/sessions/{id}/proofs/stop', {
      summary: "Stop the session's unfinished proofs, which then count as failed",
      description: 'Unless a check had failed by then, an earlier proof of the same commit still decides.',
      access: 'session:drive',
      handle: ({ session, user }) => proofs.stopAllOf(session.id, `${user.name} stopped it.`),
    }),
  ];
}
