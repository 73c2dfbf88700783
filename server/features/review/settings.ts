import type { User } from '@/lib/protocol/accounts';
import type { ReviewOptions } from '@/lib/protocol/review';
import { roleIn, roleMay } from '@/server/auth/access';
import { recordAudit } from '@/server/db/audit';
import { findUser, isDisabled } from '@/server/db/users';
import { type Forge, forgeOf, type ForgeServices } from '@/server/features/forge';
import { Refusal } from '@/server/platform/refusal';
import { deleteReviewSettings, findReviewSettings, saveReviewSettings } from './queries';

export interface Setup extends ReviewOptions {
  forge: Forge;
  /** Whose sessions the reviews are. */
  owner: User;
}

const NO_FORGE = 'Reviews need a project on GitHub, GitLab or Gitea. Choose it as the host under Settings.';
const NO_TOKEN = 'Reviews need a token that may write pull requests. Give one under Settings.';
const NO_OWNER = 'Whoever set reviews up is no longer a maintainer here. A maintainer must take them over.';
const OFF = 'Reviews are turned off for this project.';

/** What keeps the project's pull requests from being reviewed, apart from reviews being off. */
export function missingFor(services: ForgeServices, projectId: string): string | undefined {
  const { database } = services;
  const forge = forgeOf(services, projectId);
  if (!forge) return NO_FORGE;
  if (!forge.token) return NO_TOKEN;
  const ownerId = findReviewSettings(database, projectId)?.ownerId;
  const owner = ownerId && findUser(database, ownerId);
  const mayOwn =
    !owner || (!isDisabled(database, owner.id) && roleMay(roleIn(database, owner, projectId), 'manage'));
  return mayOwn ? undefined : NO_OWNER;
}

export function requireSetup(services: ForgeServices, projectId: string): Setup {
  const stored = findReviewSettings(services.database, projectId);
  const owner = stored && findUser(services.database, stored.ownerId);
  const forge = forgeOf(services, projectId);
  const missing = missingFor(services, projectId);
  if (!owner || !forge || missing) throw new Refusal(409, 'review_not_set_up', missing ?? OFF);
  return { forge, owner, drafts: stored.drafts, outsiders: stored.outsiders };
}

/** Makes `person` the owner of later reviews. */
export function changeReviewSettings(
  services: ForgeServices,
  projectId: string,
  options: ReviewOptions,
  person: User,
): void {
  const { database } = services;
  const missing = missingFor(services, projectId);
  if (missing && missing !== NO_OWNER) throw new Refusal(409, 'review_not_set_up', missing);
  database.transaction(() => {
    saveReviewSettings(database, { projectId, ownerId: person.id, ...options });
    audit(services, 'review.changed', projectId, person, options);
  });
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
