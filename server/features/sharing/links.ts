import { z } from 'zod';
import type { Share } from '@/lib/protocol/shares';
import { hashOf } from '@/server/auth/random-secrets';
import type { Database } from '@/server/db/database';
import { readPolicy } from '@/server/db/policies';
import { findShareByToken, type ShareRow } from './queries';

export const SHARE_POLICY = { topic: 'shares', schema: z.object({ allowPublic: z.boolean().default(true) }) };

export function stateOf(database: Database, { audience, expiresAt }: ShareRow): Share['state'] {
  if (expiresAt !== null && Date.parse(expiresAt) <= Date.now()) return 'expired';
  return audience === 'public' && !readPolicy(database, SHARE_POLICY).allowPublic ? 'forbidden' : 'open';
}

/** The share that a link leads to, for as long as it works. */
export function findOpenShare(database: Database, token: string): ShareRow | undefined {
  const share = findShareByToken(database, hashOf(token));
  return share && stateOf(database, share) === 'open' ? share : undefined;
}
