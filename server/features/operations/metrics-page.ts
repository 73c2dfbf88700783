import type { Hono } from 'hono';
import type { Auth } from '@/server/auth/auth';
import { bearerToken } from '@/server/auth/callers';
import { sameSecret } from '@/server/auth/random-secrets';
import { Refusal } from '@/server/platform/refusal';
import type { Metrics } from './metrics';

/** Times API requests, and serves `/metrics` to admins and to the token that opens nothing else. */
export function serveMetrics(app: Hono, metrics: Metrics, auth: Auth, metricsToken?: string): void {
  app.use('/api/*', async (context, next) => {
    const stop = metrics.timeRequest();
    await next();
    stop(context.res.status);
  });
  app.get('/metrics', async (context) => {
    const { headers } = context.req.raw;
    const isScraper = metricsToken !== undefined && sameSecret(bearerToken(headers) ?? '', metricsToken);
    if (!isScraper && (await auth.identify(headers)).role !== 'admin')
      throw new Refusal(403, 'forbidden', 'Metrics are for admins, and for BERTH_METRICS_TOKEN.');
    const { registry } = metrics;
    return context.body(await registry.metrics(), 200, {
      'content-type': registry.contentType,
      'cache-control': 'no-store',
    });
  });
}
