import { type CreatedApiToken, type NewApiToken, TOKEN_DAYS, type User } from '@/lib/protocol/accounts';
import {
  apiTokenLookup,
  type ApiTokenRow,
  deleteApiToken,
  deleteApiTokensOf,
  insertApiToken,
  markApiTokenUsed,
} from '@/server/db/api-tokens';
import { recordAudit } from '@/server/db/audit';
import type { Database } from '@/server/db/database';
import { findUser, isDisabled, saveUser, updateUser } from '@/server/db/users';
import { newId } from '@/server/platform/ids';
import { logger } from '@/server/platform/logger';
import { Refusal } from '@/server/platform/refusal';
import { hashOf, newSecret, sameSecret } from './random-secrets';

/** Who `BERTH_ADMIN_TOKEN` acts as. It has no password. */
export const BUILT_IN_ADMIN: User = {
  id: 'built-in-admin',
  name: 'Automation',
  email: 'automation@berth.invalid',
  role: 'admin',
};

/** A write waits for the disk, so a token's use is recorded only this often. */
const LAST_USED_PRECISION_MS = 60_000;
const LASTS_MS = TOKEN_DAYS * 24 * 60 * 60_000;

function auditToken(database: Database, action: string, token: ApiTokenRow, person: User): void {
  const subject = `${token.name} (${findUser(database, token.userId)?.email})`;
  const details = { tokenId: token.id, expires: token.expiresAt ?? 'never' };
  recordAudit(database, { category: 'people', action, subject, person, details });
}

function expiryOf(wanted: NewApiToken['expiresAt']): string | null {
  if (wanted === null) return null;
  const time = wanted === undefined ? Date.now() + LASTS_MS : Date.parse(wanted);
  if (time <= Date.now()) throw new Refusal(400, 'invalid_request', 'expiresAt: That time has passed.');
  return new Date(time).toISOString();
}

export function createApiToken(
  database: Database,
  userId: string,
  { name, expiresAt }: NewApiToken,
  by: User,
): CreatedApiToken {
  const token = `berth_${newSecret()}`;
  const row = {
    id: newId(),
    userId,
    name,
    hash: hashOf(token),
    createdAt: new Date().toISOString(),
    lastUsedAt: null,
    expiresAt: expiryOf(expiresAt),
  };
  database.transaction(() => {
    insertApiToken(database, row);
    auditToken(database, 'token.created', row, by);
  });
  return { id: row.id, token, expiresAt: row.expiresAt };
}

export function revokeApiToken(database: Database, token: ApiTokenRow, by: User): void {
  database.transaction(() => {
    deleteApiToken(database, token.id);
    auditToken(database, 'token.revoked', token, by);
  });
}

export function revokeApiTokensOf(database: Database, user: User): void {
  for (const token of deleteApiTokensOf(database, user.id))
    auditToken(database, 'token.revoked', token, user);
}

/** Without the setting its account is disabled, which also ends its sessions' work and its other tokens. */
function setBuiltInAdmin(database: Database, enabled: boolean): void {
  const { id, email } = BUILT_IN_ADMIN;
  if (enabled) saveUser(database, BUILT_IN_ADMIN);
  if (!findUser(database, id) || isDisabled(database, id) !== enabled) return;
  database.transaction(() => {
    updateUser(database, id, { disabled: !enabled });
    recordAudit(database, {
      category: 'people',
      action: enabled ? 'user.enabled' : 'user.disabled',
      subject: email,
      details: { through: 'BERTH_ADMIN_TOKEN' },
    });
  });
}

/** Gives the function that finds a bearer token's user. */
export function tokenVerifier(database: Database, adminToken?: string): (token: string) => User | undefined {
  setBuiltInAdmin(database, adminToken !== undefined);
  const lookUp = apiTokenLookup(database);

  return (token) => {
    if (adminToken !== undefined && sameSecret(token, adminToken)) return BUILT_IN_ADMIN;
    const found = lookUp(hashOf(token));
    if (found?.disabled) throw new Refusal(401, 'disabled', "This token's user is disabled.");
    if (found?.expiresAt && Date.parse(found.expiresAt) <= Date.now()) {
      const message = `This token expired at ${found.expiresAt}. Make a new one under Settings.`;
      throw new Refusal(401, 'expired_token', message);
    }
    if (found && (!found.lastUsedAt || Date.now() - Date.parse(found.lastUsedAt) > LAST_USED_PRECISION_MS)) {
      try {
        markApiTokenUsed(database, found.id, new Date().toISOString());
      } catch (error) {
        // On a full disk, people must still get in to delete something.
        logger.warn({ err: error }, "A token's use could not be recorded");
      }
    }
    return found?.user;
  };
}
