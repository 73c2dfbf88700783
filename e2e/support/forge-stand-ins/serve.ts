// What the two stand-ins share: serving an API beside a git host, pages, and the record that is held against its description.
import { getRequestListener } from '@hono/node-server';
import type { Context, Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import type { Service } from '../git-servers';
import type { Account, ForgeModel } from './model';

export type Env = { Variables: { account: Account } };

export interface Exchange {
  method: string;
  url: URL;
  sent: unknown;
  status: number;
  answer: unknown;
}

export interface StandIn {
  model: ForgeModel;
  /** For the `services` of a git host. */
  service: Service;
  exchanges: Exchange[];
}

export interface StandInOptions {
  /** Such as `team/app`. */
  name: string;
  /** Both forges' is 100. */
  maxPerPage?: number;
}

export function refuse(status: ContentfulStatusCode, body: object): never {
  throw new HTTPException(status, { res: Response.json(body, { status }) });
}

export function serve(app: Hono<Env>, paths: RegExp, model: ForgeModel): StandIn {
  const exchanges: Exchange[] = [];
  const jsonOf = (message: Request | Response): Promise<unknown> => message.json().catch(() => undefined);
  const listener = getRequestListener(
    async (request) => {
      model.noticePushes();
      const sent = request.method === 'GET' ? undefined : await jsonOf(request.clone());
      const response = await app.fetch(request);
      const isJson = response.headers.get('content-type')?.includes('json');
      const answer = isJson ? await jsonOf(response.clone()) : undefined;
      exchanges.push({
        method: request.method,
        url: new URL(request.url),
        sent,
        status: response.status,
        answer,
      });
      return response;
    },
    { overrideGlobalObjects: false },
  );
  const service: Service = (request, response) => {
    const isOurs = paths.test(request.url ?? '');
    if (isOurs) void listener(request, response);
    return isOurs;
  };
  return { model, service, exchanges };
}

export function pageOf<Item>(context: Context<Env>, items: Item[], usual: number, most = 100): Item[] {
  const size = Math.min(Number(context.req.query('per_page') ?? usual), most);
  const page = Number(context.req.query('page') ?? 1);
  const next = new URL(context.req.url);
  next.searchParams.set('page', String(page + 1));
  if (page * size < items.length) context.header('link', `<${next.href}>; rel="next"`);
  return items.slice((page - 1) * size, page * size);
}

/** As a forge does, it does not wait for the receiver. */
export function deliver(url: string, headers: Record<string, string>, body: string): void {
  const sending = { method: 'POST', headers: { 'content-type': 'application/json', ...headers }, body };
  fetch(url, sending)
    .then((answer) => answer.body?.cancel())
    .catch(() => {});
}
