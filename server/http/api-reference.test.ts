import { afterAll, beforeAll, expect, test } from 'vitest';
import { z } from 'zod';
import { startApp } from '@/e2e/support/app';
import { defineRoute } from './route';

const note = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('text'), text: z.string().max(40).describe('Never <b>HTML</b>') }),
  z.object({ kind: z.literal('list'), items: z.array(z.object({ done: z.boolean().default(false) })) }),
]);
const routes = [
  defineRoute('post', '/projects/{id}/notes', {
    summary: 'Add a note',
    description: 'Answers 409 `full` at the tenth.',
    access: 'project:work',
    query: z.object({ pinned: z.enum(['yes', 'no']).optional() }),
    body: note,
    response: z.object({ id: z.string().nullable() }),
    status: 201,
    handle: () => ({ id: null }),
  }),
];

let app;
beforeAll(async () => {
  app = await startApp({ routes });
});
afterAll(() => app.close());

const open = (route) => fetch(`${app.url}/api/docs?route=${encodeURIComponent(route)}`);
const wordsOf = (page) => page.replaceAll(/<[^>]+>/g, '').replaceAll('&quot;', '"');

test("a route's page tells its access, inputs and answers", async () => {
  const words = wordsOf(await (await open('POST /projects/{id}/notes')).text());
  for (const fact of [
    'Add a note.Answers 409 full at the tenth.',
    'developers and maintainers (project:work)',
    'pinned "yes" | "no", optional',
    'kind: "text"',
    'text string, max. length 40Never &lt;b&gt;HTML&lt;/b&gt;',
    'items array of objectdone boolean, optional, default false',
    'Response 201',
    'id string | null',
  ])
    expect(words).toContain(fact);
});

test('the list links to a page for every published route, and takes no sign-in', async () => {
  const { paths } = await (await app.stranger.request('GET', '/openapi.json')).json();
  const published = Object.entries(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method.toUpperCase()} ${path.replace('/api/v1', '')}`),
  );
  const list = await (await fetch(`${app.url}/api/docs`)).text();
  const linked = [...list.matchAll(/\?route=([^"]+)/g)].map(([, route]) => decodeURIComponent(route));
  expect(new Set(linked)).toEqual(new Set(published));
  for (const route of linked) expect((await open(route)).status, route).toBe(200);
  expect((await open('GET /nowhere')).status).toBe(404);
});
