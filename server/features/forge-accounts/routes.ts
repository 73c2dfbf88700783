import {
  authorizationAddress,
  authorizationEnd,
  authorizationStart,
  type ForgeAccount,
  type ForgeApplication,
  forgeAccount,
  forgeAccountList,
  forgeApplication,
  forgeApplicationList,
  newForgeAccount,
  newForgeApplication,
  newRepositoryKey,
  ownRepositoryList,
  projectForgeAccount,
  repositorySearch,
} from '@/lib/protocol/forge-accounts';
import { recordAudit } from '@/server/db/audit';
import { deleteForgeLink, type ForgeLink, findForgeLink, listForgeLinks } from '@/server/db/forge-links';
import type { Core } from '@/server/feature';
import { accountClient, forgeOf } from '@/server/features/forge';
import { defineRoute, type Route } from '@/server/http/route';
import { notFound } from '@/server/platform/refusal';
import type { ForgeAccounts } from './acting';
import type { Links } from './links';
import type { OAuth } from './oauth';
import { siteOf } from './sites';

interface Dependencies extends Core {
  accounts: ForgeAccounts;
  links: Links;
  oauth: OAuth;
}

/** Parsing leaves out the secrets, which the rows also hold. */
const shown = (link: ForgeLink): ForgeAccount => forgeAccount.parse(link);
const shownApplication = (row: ForgeApplication): ForgeApplication => forgeApplication.parse(row);

export function accountRoutes(dependencies: Dependencies): Route[] {
  const { database, outbound, settings, accounts, links, oauth } = dependencies;

  function linkOf(userId: string, id: string): ForgeLink {
    const link = findForgeLink(database, id);
    if (link?.userId !== userId) throw notFound('linked account');
    return link;
  }

  return [
    defineRoute('get', '/users/{id}/forge-accounts', {
      summary: "List a user's linked accounts on GitHub, GitLab and Gitea, without their tokens",
      access: 'self-or-admin',
      response: forgeAccountList,
      handle: ({ account }) => ({ accounts: listForgeLinks(database, account.id).map(shown) }),
    }),
    defineRoute('delete', '/users/{id}/forge-accounts/{accountId}', {
      summary: 'Unlink an account, and forget its tokens',
      description: 'They stay valid on the forge until they are revoked there.',
      access: 'self-or-admin',
      handle: ({ account, params, user }) =>
        deleteForgeLink(database, linkOf(account.id, params.accountId), user),
    }),
    defineRoute('post', '/me/forge-accounts', {
      summary: 'Link your account on a forge with an access token',
      description:
        'The forge is asked whose the token is. It takes the place of your earlier link to that forge. An account ' +
        "that is linked to another person is refused with `identity_taken`. A private host must be on the admins' list.",
      access: 'user',
      body: newForgeAccount,
      response: forgeAccount,
      status: 201,
      handle: async ({ user, body }) =>
        shown(await links.add(user, siteOf(body), 'token', { token: body.token })),
    }),
    defineRoute('post', '/me/forge-accounts/oauth/start', {
      summary: 'Begin to link your account through OAuth; the browser then goes to `url`',
      description: 'An attempt lasts 30 minutes, and ends with your next one or a restart of the server.',
      access: 'user',
      body: authorizationStart,
      response: authorizationAddress,
      handle: async ({ user, body }) => ({ url: await oauth.start(user.id, body.applicationId) }),
    }),
    defineRoute('post', '/me/forge-accounts/oauth/finish', {
      summary: 'Link your account with the `state` and `code` that the forge sent the browser back with',
      access: 'user',
      body: authorizationEnd,
      response: forgeAccount,
      status: 201,
      async handle({ user, body }) {
        const { site, tokens } = await oauth.finish(user.id, body);
        return shown(await links.add(user, site, 'oauth', tokens));
      },
    }),
    defineRoute('get', '/me/forge-accounts/{accountId}/repositories', {
      summary: "List up to 50 of a linked account's repositories whose path has the text",
      access: 'user',
      query: repositorySearch,
      response: ownRepositoryList,
      async handle({ user, params, query }) {
        const login = await links.login(linkOf(user.id, params.accountId));
        return ownRepositoryList.parse({
          repositories: await accountClient(outbound, login).repositories(query.search),
        });
      },
    }),
    defineRoute('post', '/me/forge-accounts/{accountId}/deploy-keys', {
      summary: 'Add a deploy key to a repository, as your linked account',
      description:
        'With a key from `POST /deploy-keys`, a project gets that one repository and not your account.',
      access: 'user',
      body: newRepositoryKey,
      async handle({ user, params, body: { repository, publicKey, write } }) {
        const link = linkOf(user.id, params.accountId);
        // Gitea wants each title only once in a repository.
        const title = `Berth at ${new URL(settings.publicUrl).host}, ${new Date().toISOString()}`;
        const client = accountClient(outbound, await links.login(link));
        await client.addDeployKey(repository, { title, key: publicKey, write });
        recordAudit(database, {
          category: 'settings',
          action: 'deploy-key.added',
          subject: `${link.url}/${repository}`,
          person: user,
          details: { login: link.login, write },
        });
      },
    }),
    defineRoute('get', '/projects/{id}/forge-account', {
      summary: 'Say which of your linked accounts you publish as in a project',
      access: 'project:view',
      response: projectForgeAccount,
      handle({ user, project }) {
        const link = accounts.linkIn(project.id, user.id)?.link;
        return {
          account: link ? shown(link) : null,
          linkable: forgeOf(dependencies, project.id) !== undefined,
        };
      },
    }),
    defineRoute('get', '/forge-applications', {
      summary: 'List the OAuth applications through which accounts can be linked, without their secrets',
      access: 'user',
      response: forgeApplicationList,
      handle: () => ({
        applications: oauth.applications().map(shownApplication),
        redirectUri: oauth.redirectUri,
      }),
    }),
    defineRoute('post', '/forge-applications', {
      summary: "Save a forge's OAuth application, in place of its earlier one",
      access: 'admin',
      body: newForgeApplication,
      response: forgeApplication,
      status: 201,
      handle: ({ user, body }) => shownApplication(oauth.register(body, user)),
    }),
    defineRoute('delete', '/forge-applications/{id}', {
      summary: 'Remove an OAuth application',
      description: 'Accounts that were linked through it work until their tokens expire.',
      access: 'admin',
      handle: ({ user, params }) => oauth.remove(params.id, user),
    }),
  ];
}
