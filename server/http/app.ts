import { getConnInfo } from '@hono/node-server/conninfo';
import { OpenAPIHono, type RouteConfig } from '@hono/zod-openapi';
import { Hono } from 'hono';
import { compress } from 'hono/compress';
import { secureHeaders } from 'hono/secure-headers';
import { z } from 'zod';
import { errorBody } from '@/lib/protocol/errors';
import type { Auth } from '@/server/auth/auth';
import type { Database } from '@/server/db/database';
import { packageFile, packageVersion } from '@/server/platform/package-files';
import { Refusal } from '@/server/platform/refusal';
import type { Settings } from '@/server/platform/settings';
import { REFERENCE_PATH, serveReference } from './api-reference';
import { errorReply } from './errors';
import { API_POLICY } from './origin';
import { requestLimit } from './request-limit';
import { API_PREFIX, defineRoute, patternOf, type Route, statusOf } from './route';
import { clientAddress, serveRoute } from './serve-route';
import { serveWebApp } from './web-app';

interface Dependencies {
  routes: Route[];
  auth: Auth;
  database: Database;
  settings: Pick<Settings, 'publicUrl' | 'previewDomain' | 'proxyHops'>;
  features?: { wrapApp?(app: Hono): void; extendApp?(app: Hono): void }[];
  /** The exported web app. */
  webFolder?: string;
}

const COMPRESS_FROM_BYTES = 8 * 1024;

export function createApp({
  routes,
  auth,
  database,
  settings: { publicUrl, previewDomain, proxyHops },
  features = [],
  webFolder = packageFile('dist', 'web'),
}: Dependencies): Hono {
  const app = new Hono();
  const checks = { database, auth, publicUrl, countRequest: requestLimit() };

  for (const feature of features) feature.wrapApp?.(app);
  app.use(
    secureHeaders({
      xFrameOptions: 'DENY',
      referrerPolicy: 'same-origin',
      strictTransportSecurity: publicUrl.startsWith('https:') && 'max-age=15552000',
    }),
  );
  const published = publishApi(routes);
  // A page, so it comes before the policy for API replies.
  app.get(REFERENCE_PATH, serveReference(published.document, { publicUrl, previewDomain }));
  app.use('/api/*', async (context, next) => {
    await next();
    context.res.headers.set('content-security-policy', API_POLICY);
    if (!context.res.headers.has('cache-control')) context.res.headers.set('cache-control', 'no-store');
  });
  for (const feature of features) feature.extendApp?.(app);

  for (const route of [...routes, published.route]) {
    const path = patternOf(route);
    // Compressing a file would weaken its ETag, which a write must quote.
    if (route.response !== 'bytes') app.on(route.method, path, compress({ threshold: COMPRESS_FROM_BYTES }));
    app.on(route.method, path, (context) => {
      const { raw } = context.req;
      const address = (): string =>
        clientAddress(getConnInfo(context).remote.address ?? '', raw.headers, proxyHops);
      return serveRoute(checks, route, raw, context.req.param(), address);
    });
  }

  const noSuchRoute = (method: string, path: string): never => {
    throw new Refusal(404, 'not_found', `No such route: ${method} ${path}. See ${REFERENCE_PATH}.`);
  };
  app.all('/api/*', ({ req }) => noSuchRoute(req.method, req.path));
  app.get('*', serveWebApp(webFolder, { publicUrl, previewDomain }));
  app.all('*', ({ req }) => noSuchRoute(req.method, req.path));

  app.onError((error, context) => {
    // Nobody hears the answer, and a caller who left is no fault to log.
    if (context.req.raw.signal.aborted) return context.body(null, 400);
    const { status, body } = errorReply(error);
    return context.json(body, status);
  });
  return app;
}

function content(
  kind: z.ZodType | 'bytes',
): NonNullable<NonNullable<RouteConfig['request']>['body']>['content'] {
  return kind === 'bytes'
    ? { 'application/octet-stream': { schema: { type: 'string', format: 'binary' } } }
    : { 'application/json': { schema: kind } };
}

function operationOf(route: Route): RouteConfig {
  const params = [...route.path.matchAll(/\{(\w+)\}/g)].map(([, name]) => [name, z.string()]);
  const { frames } = route;
  const body = frames?.client ?? route.body;
  const success: RouteConfig['responses'] = frames
    ? { 101: { description: 'Each frame that the server sends', content: content(frames.server) } }
    : { [statusOf(route)]: { description: 'Done', content: route.response && content(route.response) } };
  return {
    method: route.method,
    path: API_PREFIX + route.path,
    summary: route.summary,
    description: route.description,
    'x-access': route.access,
    security: route.access === 'public' ? [] : [{ bearer: [] }],
    request: {
      params: z.object(Object.fromEntries(params)),
      query: route.query,
      body: body && { description: frames && 'Each frame that the client sends', content: content(body) },
    },
    responses: {
      ...success,
      default: { description: 'Refused; the message names the cause', content: content(errorBody) },
    },
  };
}

function documentOf(routes: Route[]): object {
  const api = new OpenAPIHono();
  api.openAPIRegistry.registerComponent('securitySchemes', 'bearer', { type: 'http', scheme: 'bearer' });
  for (const route of routes) api.openAPIRegistry.registerPath(operationOf(route));
  return api.getOpenAPI31Document({ openapi: '3.1.0', info: { title: 'Berth', version: packageVersion() } });
}

/** The document is made at its first use, and describes its own route too. */
function publishApi(routes: Route[]): { route: Route; document: () => object } {
  let made: object | undefined;
  const document = (): object => (made ??= documentOf([...routes, route]));
  const route: Route = defineRoute('get', '/openapi.json', {
    summary: 'Describe the API',
    access: 'public',
    response: z.looseObject({}),
    handle: () => ({ ...document() }),
  });
  return { route, document };
}
