import type { Hono } from 'hono';
import { z } from 'zod';
import type { Share } from '@/lib/protocol/shares';
import { hashOf } from '@/server/auth/random-secrets';
import type { Database } from '@/server/db/database';
import { readPolicy } from '@/server/db/policies';
import { API_PREFIX } from '@/server/http/route';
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

/** Keeps a share's addresses from search engines, caches and other sites, and makes a dead link's page a 404. */
export function guardSharedLinks(app: Hono, database: Database): void {
  for (const path of ['/shared/*', `${API_PREFIX}/shared/*`]) {
    app.use(path, async (context, next) => {
      await next();
      const { headers } = context.res;
      headers.set('x-robots-tag', 'noindex, nofollow, noarchive');
      headers.set('referrer-policy', 'no-referrer');
      headers.set('cache-control', 'no-store');
      headers.delete('etag');
    });
  }
  // The same page is sent either way, and says itself that the link is dead.
  app.get('/shared/:token/*', async (context, next) => {
    const token = context.req.param('token');
    await next();
    if (findOpenShare(database, token)) return;
    context.res = new Response(context.res.body, { status: 404, headers: context.res.headers });
  });
}
