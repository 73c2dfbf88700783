import { type Author, authorOf, type User } from '@/lib/protocol/accounts';
import type { SharedItem } from '@/lib/protocol/shared-items';
import {
  DEFAULT_SHARE_DAYS,
  type NewShare,
  type Share,
  type ShareContent,
  type SharePreview,
  type Snapshot,
} from '@/lib/protocol/shares';
import { requireSession } from '@/server/auth/access';
import { hashOf } from '@/server/auth/random-secrets';
import { recordAudit } from '@/server/db/audit';
import { lastSeq } from '@/server/db/events';
import { readPolicy } from '@/server/db/policies';
import type { SessionRow } from '@/server/db/sessions';
import { newId } from '@/server/platform/ids';
import { notFound, Refusal } from '@/server/platform/refusal';
import { learnEnvFile } from '@/server/secrets/env-files';
import { redactorFor } from '@/server/secrets/scanner';
import type { SecretStores } from '@/server/secrets/stored-secrets';
import type { Sessions } from '@/server/session/sessions';
import { SHARE_POLICY, stateOf } from './links';
import {
  deleteShare,
  insertShare,
  type ListedShare,
  listShares,
  type ShareFilter,
  type ShareRow,
} from './queries';
import { plainSnapshot, redactedSnapshot } from './snapshot';
import { envFilesBehind, withheldPart } from './workspace-secrets';

const PAGE_ITEMS = 500;
const PAGE_CHARS = 1024 * 1024;
const MAX_SHARES_OF_SESSION = 50;
const DAY_MS = 24 * 60 * 60_000;

export interface ShareServices extends SecretStores {
  sessions: Sessions;
}

/** Takes transcripts out of their sessions: as exports, and as redacted snapshots behind a link. */
export class Shares {
  constructor(private readonly services: ShareServices) {}

  async preview(session: SessionRow, content: ShareContent, user: User): Promise<SharePreview> {
    const { database } = this.services;
    const upTo = Math.min(content.upTo ?? Infinity, lastSeq(database, session.id));
    const redactor = redactorFor(this.services, session.projectId);
    const envFiles = await envFilesBehind(this.services, session.id, user);
    for (const text of envFiles.texts) learnEnvFile(redactor, text);
    const withheld = withheldPart(database, session.id, envFiles);
    const snapshot = await redactedSnapshot({ database, session, upTo, withheld }, content, redactor);
    return { ...snapshot, upTo, redactions: redactor.redactions, warnings: envFiles.warnings };
  }

  async redactedExport(session: SessionRow, user: User): Promise<Snapshot> {
    const { title, plan, todos, items } = await this.preview(session, {}, user);
    return { title, plan, todos, items };
  }

  plainExport({ id }: SessionRow, user: User): Promise<Snapshot> {
    const { database } = this.services;
    const session = requireSession(database, user, id, 'manage');
    const upTo = lastSeq(database, id);
    recordAudit(database, {
      category: 'share',
      action: 'transcript.exported_unredacted',
      subject: session.branch,
      person: user,
      projectId: session.projectId,
      sessionId: id,
      details: { upTo },
    });
    return plainSnapshot({ database, session, upTo });
  }

  async create(session: SessionRow, wanted: NewShare, user: User): Promise<Share & { warnings: string[] }> {
    const { database } = this.services;
    const { expiresAt: end = Date.now() + DEFAULT_SHARE_DAYS * DAY_MS } = wanted;
    const expiresAt = end === null ? null : new Date(end).toISOString();
    if (expiresAt !== null && Date.parse(expiresAt) <= Date.now()) {
      throw new Refusal(400, 'invalid_request', '`expiresAt` must be in the future.');
    }
    this.#requireAllowed(session, wanted, user);
    const { title, plan, todos, items, upTo, warnings } = await this.preview(session, wanted, user);
    const id = newId();
    const pages = pagesOf(items);
    const share: ShareRow = {
      id,
      tokenHash: hashOf(this.#tokenOf(id)),
      sessionId: session.id,
      creatorId: user.id,
      audience: wanted.audience,
      head: { title, plan, todos },
      pages: pages.length,
      createdAt: new Date().toISOString(),
      expiresAt,
    };
    const listed = { share, creator: authorOf(user), projectId: session.projectId };
    database.transaction(() => {
      // The session or the policy may have changed while the snapshot was made.
      this.#requireAllowed(session, wanted, user);
      insertShare(database, share, pages);
      this.#audit('share.created', listed, user, { upTo, images: wanted.images ?? false });
    });
    return { ...this.#shown(listed), warnings };
  }

  list(filter: ShareFilter): Share[] {
    return listShares(this.services.database, filter).map((listed) => this.#shown(listed));
  }

  /** Whoever made it, the session's owner and admins may. */
  revoke(id: string, user: User): void {
    const { database } = this.services;
    const [listed] = listShares(database, { id, personId: user.role === 'admin' ? undefined : user.id });
    if (!listed) throw notFound('share');
    database.transaction(() => {
      deleteShare(database, id);
      this.#audit('share.revoked', listed, user);
    });
  }

  #requireAllowed({ id }: SessionRow, { audience }: NewShare, user: User): void {
    const { database } = this.services;
    requireSession(database, user, id, 'manage');
    if (audience === 'public' && !readPolicy(database, SHARE_POLICY).allowPublic) {
      throw new Refusal(
        403,
        'public_forbidden',
        'An admin has forbidden public links. Share it with the team.',
      );
    }
    if (listShares(database, { sessionId: id }).length >= MAX_SHARES_OF_SESSION) {
      const message = `A session can have ${MAX_SHARES_OF_SESSION} shares. Revoke one first.`;
      throw new Refusal(409, 'too_many_shares', message);
    }
  }

  /** Derived, so that a link can be copied again although the database holds only its hash. */
  #tokenOf(id: string): string {
    return Buffer.from(this.services.vault.derive(`share ${id}`), 'hex').toString('base64url');
  }

  #shown({ share, creator }: ListedShare): Share {
    const { database, settings } = this.services;
    const { id, sessionId, audience, createdAt, expiresAt, head } = share;
    const token = this.#tokenOf(id);
    const url = `${settings.publicUrl}/shared/${token}`;
    const state = stateOf(database, share);
    return { id, token, url, sessionId, title: head.title, audience, state, creator, createdAt, expiresAt };
  }

  #audit(action: string, { share, projectId }: ListedShare, person: Author, more?: object): void {
    const { id: shareId, sessionId, audience, expiresAt } = share;
    // The title is the session's text, and the audit log outlives that.
    const entry = { action, subject: `A ${audience} link`, person, projectId, sessionId };
    const details = { shareId, audience, expiresAt, ...more };
    recordAudit(this.services.database, { category: 'share', ...entry, details });
  }
}

/** At least one, also for no rows. */
function pagesOf(items: SharedItem[]): SharedItem[][] {
  let page: SharedItem[] = [];
  const pages = [page];
  let chars = 0;
  for (const item of items) {
    if (page.length >= PAGE_ITEMS || chars >= PAGE_CHARS) {
      pages.push((page = []));
      chars = 0;
    }
    page.push(item);
    chars += JSON.stringify(item).length;
  }
  return pages;
}
