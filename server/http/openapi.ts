import { OpenAPIHono, type RouteConfig } from '@hono/zod-openapi';
import { z } from 'zod';
import { errorBody } from '@/lib/protocol/errors';
import { packageVersion } from '@/server/platform/package-files';
import { API_PREFIX, defineRoute, type Route, statusOf } from './route';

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
export function publishApi(routes: Route[]): { route: Route; document: () => object } {
  let made: object | undefined;
  const document = (): object => (made ??= documentOf([...routes, route]));
  const route: Route = defineRoute({
    method: 'get',
    path: '/openapi.json',
    summary: 'Describe the API',
    access: 'public',
    response: z.looseObject({}),
    handle: () => ({ ...document() }),
  });
  return { route, document };
}
