import type { Hono } from 'hono';
import type { Database } from '@/server/db/database';
import { API_PREFIX } from '@/server/http/route';
import { findOpenShare } from './links';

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
