import { randomBytes } from 'node:crypto';
import type { User } from '@/lib/protocol/accounts';
import type { ReviewOptions } from '@/lib/protocol/review';
import { roleIn, roleMay } from '@/server/auth/access';
import { recordAudit } from '@/server/db/audit';
import { findUser, isDisabled } from '@/server/db/users';
import { type Forge, forgeOf, type ForgeServices } from '@/server/features/forge';
import { Refusal } from '@/server/platform/refusal';
import { deleteReviewSettings, findReviewSettings, saveReviewSettings } from './queries';

export interface Setup {
  forge: Forge;
  /** Whose sessions the reviews are. */
  owner: User;
}

const NO_GITHUB = 'Reviews need a project on GitHub. Choose it as the host under Settings.';
const NO_TOKEN = 'Reviews need a GitHub token that may write pull requests. Give one under Settings.';
const NO_OWNER = 'Whoever set reviews up is no longer a maintainer here. A maintainer must take them over.';
const OFF = 'Reviews are turned off for this project.';

/** What keeps the project's pull requests from being reviewed, apart from reviews being off. */
export function missingFor(services: ForgeServices, projectId: string): string | undefined {
  const { database } = services;
  const forge = forgeOf(services, projectId);
  if (forge?.kind !== 'github') return NO_GITHUB;
  if (!forge.token) return NO_TOKEN;
  const ownerId = findReviewSettings(database, projectId)?.ownerId;
  const owner = ownerId && findUser(database, ownerId);
  const mayOwn =
    !owner || (!isDisabled(database, owner.id) && roleMay(roleIn(database, owner, projectId), 'manage'));
  return mayOwn ? undefined : NO_OWNER;
}

export function requireSetup(services: ForgeServices, projectId: string): Setup {
  const ownerId = findReviewSettings(services.database, projectId)?.ownerId;
  const owner = ownerId && findUser(services.database, ownerId);
  const forge = forgeOf(services, projectId);
  const missing = missingFor(services, projectId);
  if (!owner || !forge || missing) throw new Refusal(409, 'review_not_set_up', missing ?? OFF);
  return { forge, owner };
}

/** Makes `person` the owner of later reviews. Gives the webhook's secret if it is new. */
export function changeReviewSettings(
  services: ForgeServices,
  projectId: string,
  { newSecret, ...options }: ReviewOptions & { newSecret?: boolean },
  person: User,
): string | undefined {
  const { database, vault } = services;
  const missing = missingFor(services, projectId);
  if (missing && missing !== NO_OWNER) throw new Refusal(409, 'review_not_set_up', missing);
  const kept = newSecret ? undefined : findReviewSettings(database, projectId)?.secret;
  const secret = randomBytes(32).toString('hex');
  database.transaction(() => {
    saveReviewSettings(database, {
      projectId,
      ownerId: person.id,
      secret: kept ?? vault.seal(secret),
      ...options,
    });
    audit(services, 'review.changed', projectId, person, { ...options, newSecret: !kept });
  });
  return kept ? undefined : secret;
}

export function turnReviewsOff(services: ForgeServices, projectId: string, person: User): void {
  const { database } = services;
  if (!findReviewSettings(database, projectId)) return;
  database.transaction(() => {
    deleteReviewSettings(database, projectId);
    audit(services, 'review.removed', projectId, person);
  });
}

function audit(
  { database }: ForgeServices,
  action: string,
  projectId: string,
  person: User,
  details?: Record<string, boolean>,
): void {
  recordAudit(database, {
    category: 'settings',
    action,
    subject: 'Pull-request review',
    person,
    projectId,
    details,
  });
}
