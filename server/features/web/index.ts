import { webSearchPolicy } from '@/lib/protocol/web';
import { recordAudit } from '@/server/db/audit';
import { readPolicy, savePolicy } from '@/server/db/policies';
import type { Core, Feature } from '@/server/feature';
import { defineRoute } from '@/server/http/route';
import { Refusal } from '@/server/platform/refusal';
import { ToolFailure } from '@/server/tools/tool';
import { trySearxng } from './searxng';
import { web, WEB_SEARCH_POLICY } from './web';

/** Lets agents fetch pages and search the web. */
export function webFeature(core: Core): Feature {
  const { database, settings } = core;
  const routes = [
    defineRoute('get', '/installation/web-search', {
      summary: 'Get where agents search the web',
      access: 'admin',
      response: webSearchPolicy,
      handle: () => readPolicy(database, WEB_SEARCH_POLICY),
    }),
    defineRoute('put', '/installation/web-search', {
      summary: 'Choose where agents search the web. A new SearXNG must answer a trial search',
      access: 'admin',
      body: webSearchPolicy,
      response: webSearchPolicy,
      async handle({ user, body, request }) {
        const before = readPolicy(database, WEB_SEARCH_POLICY);
        const after = { ...body, searxngUrl: body.searxngUrl && baseOf(body.searxngUrl) };
        if (after.searxngUrl && after.searxngUrl !== before.searxngUrl) {
          await trySearxng(after.searxngUrl, settings.network, request.signal).catch((error: unknown) => {
            throw error instanceof ToolFailure ? new Refusal(400, 'search_failed', error.message) : error;
          });
        }
        database.transaction(() => {
          savePolicy(database, WEB_SEARCH_POLICY, after);
          const change = { action: 'web_search.changed', subject: 'Web search', details: { before, after } };
          recordAudit(database, { category: 'settings', person: user, ...change });
        });
        return after;
      },
    }),
  ];
  return { extensions: [web(core)], routes };
}

/** People paste the address of a page of results too. */
function baseOf(address: string): string {
  const { origin, pathname, username, password } = new URL(address);
  if (username || password) {
    throw new Refusal(400, 'invalid_url', "SearXNG's address cannot hold a user name or a password.");
  }
  return origin + pathname.replace(/(\/search)?\/*$/, '');
}
