import { repositoryRules } from '@/lib/protocol/rules';
import { trustChoice, trustList } from '@/lib/protocol/trust';
import type { Core } from '@/server/feature';
import { defineRoute, type Route } from '@/server/http/route';
import { Refusal } from '@/server/platform/refusal';

type Dependencies = Pick<Core, 'projects' | 'ruleBook'>;

/** What a project's repository asks for, and a maintainer's trust in it. */
export function repositoryRoutes({ projects, ruleBook: { repository, trust } }: Dependencies): Route[] {
  return [
    defineRoute('get', '/projects/{id}/repository/rules', {
      summary: "Show the rules on the repository's default branch, trusted or not, and their warnings",
      access: 'project:view',
      response: repositoryRules,
      async handle({ params }) {
        const { files, rules, warnings, damaged } = await repository.settingsOf(params.id);
        return { files, rules, warnings, damaged };
      },
    }),
    defineRoute('post', '/projects/{id}/repository/fetch', {
      summary: 'Fetch the repository now, as starting a session does',
      description: '502 if the remote cannot be fetched.',
      access: 'project:view',
      async handle({ params }) {
        const { warning } = await projects.resolveRef(params.id);
        if (warning) throw new Refusal(502, 'fetch_failed', warning);
      },
    }),
    defineRoute('get', '/projects/{id}/trust', {
      summary: 'List what the repository would grant or run, and whether each piece is trusted',
      access: 'project:view',
      response: trustList,
      handle: async ({ params }) => ({ pieces: await trust.list(params.id) }),
    }),
    defineRoute('post', '/projects/{id}/trust', {
      summary: 'Trust a piece of the repository; 409 if it no longer has that hash',
      access: 'project:manage',
      body: trustChoice,
      handle: ({ params, body, user }) => trust.give(params.id, body.name, body.hash, user),
    }),
    defineRoute('delete', '/projects/{id}/trust', {
      summary: 'Withdraw the trust in a piece of the repository',
      access: 'project:manage',
      query: trustChoice.pick({ name: true }),
      handle: ({ params, query, user }) => trust.withdraw(params.id, query.name, user),
    }),
  ];
}
