import { listForgeLinks } from '@/server/db/forge-links';
import { findProject } from '@/server/db/projects';
import { forgeLinks } from '@/server/db/schema/forge-links';
import { onWrite } from '@/server/db/writes';
import type { Core, SharedFeature } from '@/server/feature';
import { parseGitUrl } from '@/server/projects/remote';
import { looksGenerated } from '@/server/secrets/looks';
import { opened, type StoredSecret } from '@/server/secrets/stored-secrets';
import { ForgeAccounts } from './acting';
import { Links } from './links';
import { OAuth } from './oauth';
import { accountRoutes } from './routes';
import { isOnHostOf } from './sites';

export type { Actor, ForgeAccounts } from './acting';

/** People's own accounts on GitHub, GitLab and Gitea. Their tokens stay on the server. */
export function forgeAccountsFeature(core: Core): SharedFeature<ForgeAccounts> {
  const { database, vault, live } = core;
  const oauth = new OAuth(core);
  const links = new Links(core, oauth);
  const accounts = new ForgeAccounts(core, links);
  onWrite(database, forgeLinks.userId, live.announcer('/users/{id}/forge-accounts'));
  const announceInProjects = live.announcer('/projects/{id}/forge-account');
  onWrite(database, forgeLinks.userId, () => announceInProjects());

  function secrets(projectId: string): StoredSecret[] {
    const gitUrl = findProject(database, projectId)?.gitUrl;
    const remote = gitUrl && parseGitUrl(gitUrl).remote;
    const tokens = listForgeLinks(database).flatMap((link) =>
      [link.sealedToken, link.sealedRefreshToken]
        .map((sealed) => opened(vault, sealed))
        // Anyone can link to a host of their own with a common word, which must not stop every project's pushes.
        .filter((value) => (remote && isOnHostOf(link, remote)) || looksGenerated(value)),
    );
    return [
      ...tokens.map((value) => ({ kind: "a linked forge account's token", value })),
      ...oauth.applications().map(({ sealedSecret }) => ({
        kind: "an OAuth application's secret",
        value: opened(vault, sealedSecret),
      })),
    ];
  }

  return {
    service: accounts,
    secrets,
    routes: accountRoutes({ ...core, accounts, links, oauth }),
    close: () => links.settle(),
  };
}
