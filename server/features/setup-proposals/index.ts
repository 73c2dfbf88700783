import { proposalAcceptance, proposalReview, setupProposal } from '@/lib/protocol/setup-proposals';
import type { Feature } from '@/server/feature';
import { defineRoute } from '@/server/http/route';
import { accept, compare, type ProposalServices } from './proposals';
import { proposing } from './propose-setup';

export { setupCommand } from './propose-setup';

/** An agent works out a project's set-up, and a maintainer accepts it. */
export function setupProposalsFeature(services: ProposalServices): Feature {
  return {
    extensions: [proposing(services)],
    routes: [
      defineRoute('post', '/projects/{id}/setup/proposal/review', {
        summary: "What a proposal would change in a project's set-up, rules and trust; saves nothing",
        access: 'project:view',
        body: setupProposal,
        response: proposalReview,
        async handle({ params, body }) {
          const { lines, warnings, version } = await compare(services, params.id, body);
          return { lines, warnings, version };
        },
      }),
      defineRoute('post', '/projects/{id}/setup/proposal/accept', {
        summary: 'Apply a proposal; 409 if it would no longer do what its review showed',
        description:
          'It allows the hosts, saves the settings that it names and keeps the others, and trusts the compose file that it names.',
        access: 'project:manage',
        body: proposalAcceptance,
        handle: ({ params, body, user }) => accept(services, params.id, body, user),
      }),
    ],
  };
}
