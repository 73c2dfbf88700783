// Who acts on a project's forge for a person, and which person a forge's user is.
import type { Author, User } from '@/lib/protocol/accounts';
import { type ForgeLink, findForgeIdentity, listForgeLinks } from '@/server/db/forge-links';
import { findUser, isDisabled } from '@/server/db/users';
import { type Forge, forgeOf, type ForgeServices } from '@/server/features/forge';
import { Refusal } from '@/server/platform/refusal';
import type { Remote } from '@/server/projects/remote';
import type { OwnAccess } from '@/server/projects/upstream';
import type { Links } from './links';
import { placeOn } from './sites';

export interface Actor {
  /** Of the person's own account. Without it the project's credential serves, and the text must name the person. */
  login?: string;
  /** For the API's client. Absent if the project is on no known forge. */
  forge?: Forge;
  /** For `pushBranch`. */
  git?: OwnAccess;
}

export class ForgeAccounts {
  constructor(
    private readonly services: ForgeServices,
    private readonly links: Links,
  ) {}

  /**
   * Costs a request to the forge if the person is linked. A link that no longer works is refused with `link_lapsed`:
   * the project's credential may have rights that the person has lost.
   */
  async actorFor(projectId: string, person: Author): Promise<Actor> {
    if (isDisabled(this.services.database, person.id))
      throw new Refusal(403, 'disabled', `${person.name}'s account is disabled.`);
    const found = this.linkIn(projectId, person.id);
    if (!found) return { forge: forgeOf(this.services, projectId) };
    const own = await this.links.login(found.link);
    const { kind, login, token } = own;
    // GitLab takes an OAuth token only under this name.
    const username = kind === 'gitlab' ? 'oauth2' : 'x-access-token';
    return {
      login,
      forge: { ...own, repository: found.repository },
      git: { remote: found.remote, secret: { kind: 'token', username, token }, login },
    };
  }

  /**
   * Nobody if they are disabled. Their role in the project is for the caller to check. An id counts only from the very
   * API that the person linked to, since any other that a maintainer names could claim it.
   */
  personFor(projectId: string, forgeUserId: string): User | undefined {
    const { database } = this.services;
    const apiUrl = forgeOf(this.services, projectId)?.apiUrl;
    const link = apiUrl && findForgeIdentity(database, { apiUrl, forgeUserId });
    return link && !isDisabled(database, link.userId) ? findUser(database, link.userId) : undefined;
  }

  /** For display. It asks no forge. */
  loginIn(projectId: string, userId: string): string | undefined {
    return this.linkIn(projectId, userId)?.link.login;
  }

  linkIn(
    projectId: string,
    userId: string,
  ): { link: ForgeLink; repository: string; remote: Remote } | undefined {
    const { database, projects } = this.services;
    const { remote } = projects.mirrorOf(projectId);
    const apiUrl = forgeOf(this.services, projectId)?.apiUrl;
    // In the order of their addresses, so a forge under a folder wins over one at the root.
    return listForgeLinks(database, userId)
      .flatMap((link) => {
        const place = placeOn(link, remote, apiUrl);
        return place ? { link, ...place } : [];
      })
      .at(-1);
  }
}
