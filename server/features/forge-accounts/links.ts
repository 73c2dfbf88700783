// Makes a person's link to a forge, and hands out its token while the forge still takes it.
import pLimit, { type LimitFunction } from 'p-limit';
import type { Author } from '@/lib/protocol/accounts';
import {
  auditForgeLink,
  type ForgeLink,
  findForgeIdentity,
  findForgeLink,
  listForgeLinks,
  saveForgeLink,
  updateForgeLink,
} from '@/server/db/forge-links';
import { findUser } from '@/server/db/users';
import type { Core } from '@/server/feature';
import { accountClient, type ForgeLogin, type ForgeUser, hasFault } from '@/server/features/forge';
import { newId } from '@/server/platform/ids';
import { Refusal } from '@/server/platform/refusal';
import { opened } from '@/server/secrets/stored-secrets';
import type { OAuth, Tokens } from './oauth';
import type { Site } from './sites';

export type OwnLogin = Required<ForgeLogin>;

interface Use {
  /** A refresh token works once, so one caller at a time may find that it is due. */
  inTurn: LimitFunction;
  handedOutAt: number;
}

const MAX_LINKS = 20;
/** A token is refreshed this long before its end, so that it outlasts a long push. */
const AHEAD_MS = 30 * 60_000;
const LAST_MOMENT_MS = 60_000;

export class Links {
  readonly #uses = new Map<string, Use>();

  constructor(
    private readonly core: Pick<Core, 'database' | 'vault' | 'outbound'>,
    private readonly oauth: OAuth,
  ) {}

  /** Asks the forge whose the token is. */
  async add(person: Author, site: Site, method: ForgeLink['method'], tokens: Tokens): Promise<ForgeLink> {
    const { database, outbound } = this.core;
    const { id: forgeUserId, login } = await accountClient(outbound, {
      ...site,
      token: tokens.token,
    }).currentUser();
    const holder = findForgeIdentity(database, { apiUrl: site.apiUrl, forgeUserId });
    if (holder && holder.userId !== person.id) {
      const message = `${login} on ${site.url} is linked to another person in Berth. They or an admin can unlink it.`;
      throw new Refusal(409, 'identity_taken', message);
    }
    if (listForgeLinks(database, person.id).filter(({ url }) => url !== site.url).length >= MAX_LINKS)
      throw new Refusal(409, 'too_many_links', `A person can link ${MAX_LINKS} accounts at most.`);
    const link = {
      id: newId(),
      userId: person.id,
      ...site,
      forgeUserId,
      login,
      method,
      ...this.#sealed(tokens),
      lapsed: false,
      linkedAt: new Date().toISOString(),
    };
    saveForgeLink(database, link, person);
    return link;
  }

  /** Refuses with `link_lapsed` unless the forge takes the token now. */
  login({ id }: ForgeLink): Promise<OwnLogin> {
    const use = this.#uses.get(id) ?? { inTurn: pLimit(1), handedOutAt: 0 };
    this.#uses.set(id, use);
    return use.inTurn(async () => {
      const login = await this.#confirm(id, use);
      use.handedOutAt = Date.now();
      return login;
    });
  }

  /** A refresh that the forge has answered must be stored, since the old tokens are void. */
  async settle(): Promise<void> {
    await Promise.all([...this.#uses.values()].map(({ inTurn }) => inTurn(() => {})));
  }

  async #confirm(id: string, { handedOutAt }: Use): Promise<OwnLogin> {
    const { database, vault } = this.core;
    const { expiresAt, sealedRefreshToken } = this.#stored(id);
    // A refresh ends the old token, with which a push may be under way.
    const ahead = Date.now() - handedOutAt > AHEAD_MS ? AHEAD_MS : LAST_MOMENT_MS;
    const isDue = expiresAt !== null && expiresAt - Date.now() < ahead;
    let user = isDue && sealedRefreshToken ? undefined : await this.#userOf(this.#stored(id));
    if (!user && sealedRefreshToken) {
      const failure = await this.#refresh(this.#stored(id));
      // Where an early refresh fails, the old token still serves.
      user = await this.#userOf(this.#stored(id));
      if (!user && failure)
        throw failure.code === 'oauth_refused' ? this.#lapse(this.#stored(id), failure.message) : failure;
    }
    const link = this.#stored(id);
    if (user?.id !== link.forgeUserId) throw this.#lapse(link);
    const { login } = user;
    if (link.lapsed || login !== link.login) updateForgeLink(database, id, { lapsed: false, login });
    return { kind: link.kind, apiUrl: link.apiUrl, login, token: vault.open(link.sealedToken) };
  }

  /** Nobody, if the forge refuses the token. */
  async #userOf({ kind, apiUrl, login, sealedToken }: ForgeLink): Promise<ForgeUser | undefined> {
    const token = opened(this.core.vault, sealedToken);
    if (!token) return undefined;
    return accountClient(this.core.outbound, { kind, apiUrl, login, token })
      .currentUser()
      .catch((error: unknown) => {
        if (hasFault(error, 'bad-token')) return undefined;
        throw error;
      });
  }

  /** Gives the reason if the forge gave no new token. */
  async #refresh(link: ForgeLink): Promise<Refusal | undefined> {
    const refreshToken = opened(this.core.vault, link.sealedRefreshToken);
    if (!refreshToken) throw this.#lapse(link);
    try {
      const tokens = await this.oauth.refresh(link, refreshToken);
      const next = { ...tokens, refreshToken: tokens.refreshToken ?? refreshToken };
      updateForgeLink(this.core.database, link.id, this.#sealed(next));
      return undefined;
    } catch (error) {
      if (error instanceof Refusal) return error;
      throw error;
    }
  }

  #lapse(link: ForgeLink, cause = ''): Refusal {
    const { database } = this.core;
    if (!link.lapsed) {
      database.transaction(() => {
        updateForgeLink(database, link.id, { lapsed: true });
        auditForgeLink(database, 'forge-account.lapsed', link);
      });
    }
    const name = findUser(database, link.userId)?.name;
    const message =
      `${name}'s link to ${link.login} on ${link.url} has expired or was revoked. They can link it again under ` +
      `Settings, or unlink it to use the project's credential.\n${cause}`;
    return new Refusal(409, 'link_lapsed', message.trim());
  }

  #stored(id: string): ForgeLink {
    const link = findForgeLink(this.core.database, id);
    if (!link) throw new Refusal(409, 'link_lapsed', 'The forge account was unlinked just now. Try again.');
    return link;
  }

  #sealed(tokens: Tokens): Pick<ForgeLink, 'sealedToken' | 'sealedRefreshToken' | 'expiresAt'> {
    const { vault } = this.core;
    return {
      sealedToken: vault.seal(tokens.token),
      sealedRefreshToken: tokens.refreshToken ? vault.seal(tokens.refreshToken) : null,
      expiresAt: tokens.expiresAt ?? null,
    };
  }
}
