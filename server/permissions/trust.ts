// Whatever a repository grants or runs waits here until a maintainer has trusted that very content.
import { createHash } from 'node:crypto';
import type { Author } from '@/lib/protocol/accounts';
import type { TrustPiece } from '@/lib/protocol/trust';
import { recordAudit } from '@/server/db/audit';
import type { Database } from '@/server/db/database';
import { deleteTrusted, findTrusted, saveTrusted } from '@/server/db/trusted-content';
import { Listeners } from '@/server/platform/listeners';
import { notFound, Refusal } from '@/server/platform/refusal';

/** Its `grants` are both what a maintainer is shown and what is hashed, so they must hold all that matters. */
export type Offer = Pick<TrustPiece, 'name' | 'title' | 'source' | 'grants'>;

/** Reads a feature's offers from a project's default branch. */
export type OfferSource = (projectId: string) => Promise<Offer[]>;

function hashOf({ grants }: Offer): string {
  const content = JSON.stringify(grants.map(({ kind, text }) => [kind, text]));
  return createHash('sha256').update(content).digest('hex');
}

/** A feature adds its source once, and asks `holds` before it acts on an offer. */
export class Trust {
  readonly #sources: OfferSource[] = [];
  readonly #listeners = new Listeners();

  constructor(private readonly database: Database) {}

  addSource(source: OfferSource): void {
    this.#sources.push(source);
  }

  onChange(listener: () => void): void {
    this.#listeners.subscribe(listener);
  }

  holds(projectId: string, offer: Offer): boolean {
    return findTrusted(this.database, projectId, offer.name)?.hash === hashOf(offer);
  }

  /** What a maintainer last trusted under this name, whatever the repository says now. */
  lastTrusted(projectId: string, name: string): Offer['grants'] {
    return findTrusted(this.database, projectId, name)?.grants ?? [];
  }

  async list(projectId: string): Promise<TrustPiece[]> {
    const offers = await Promise.all(this.#sources.map((source) => source(projectId)));
    // By file, so that it does not matter which feature was made first.
    const fileOf = ([first]: Offer[]): string => first?.source ?? '';
    offers.sort((one, other) => fileOf(one).localeCompare(fileOf(other), 'en'));
    return offers.flat().map((offer) => {
      const hash = hashOf(offer);
      const last = findTrusted(this.database, projectId, offer.name);
      if (!last) return { ...offer, hash, status: 'waiting' };
      const { grants, person, at } = last;
      const status = last.hash === hash ? 'trusted' : 'changed';
      return { ...offer, hash, status, lastTrusted: { grants, person, at } };
    });
  }

  /** `hash` is of what the person saw. */
  async give(projectId: string, name: string, hash: string, by: Author): Promise<void> {
    const piece = (await this.list(projectId)).find((offer) => offer.name === name);
    if (!piece) throw notFound('content to trust');
    if (piece.hash !== hash) {
      throw new Refusal(
        409,
        'content_changed',
        `${piece.source} changed after you read it. Review it again.`,
      );
    }
    if (piece.status === 'trusted') return;
    const { grants, title, source } = piece;
    const person = { id: by.id, name: by.name };
    this.#change(() => {
      saveTrusted(this.database, { projectId, name, hash, grants, person, at: new Date().toISOString() });
      recordAudit(this.database, {
        category: 'rules',
        action: 'trust.given',
        subject: `${title} in ${source}`,
        person,
        projectId,
        layer: 'repository',
        details: { name, hash, grants: grants.map(({ kind, text }) => `${kind}: ${text}`) },
      });
    });
  }

  withdraw(projectId: string, name: string, person: Author): void {
    const last = findTrusted(this.database, projectId, name);
    if (!last) throw notFound('trusted content');
    this.#change(() => {
      deleteTrusted(this.database, projectId, name);
      recordAudit(this.database, {
        category: 'rules',
        action: 'trust.withdrawn',
        subject: `The repository's ${name}`,
        person,
        projectId,
        layer: 'repository',
        details: { name, hash: last.hash },
      });
    });
  }

  #change(write: () => void): void {
    this.database.transaction(write);
    this.#listeners.announce();
  }
}
