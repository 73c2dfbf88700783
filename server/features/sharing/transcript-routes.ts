// Reading transcripts: through a share's link, and as a download.
import { z } from 'zod';
import type { SharedItem } from '@/lib/protocol/shared-items';
import { exportFormat, sharedPage } from '@/lib/protocol/shares';
import type { Auth } from '@/server/auth/auth';
import { requestLimit } from '@/server/http/request-limit';
import { defineRoute, type Route } from '@/server/http/route';
import { notFound } from '@/server/platform/refusal';
import { findOpenShare } from './links';
import { findSharePage, type ShareRow } from './queries';
import { Shares, type ShareServices } from './shares';
import { transcriptDownload } from './transcript-export';

const exportQuery = z.object({ format: exportFormat.default('markdown') });

type Services = ShareServices & { auth: Auth };

export function transcriptRoutes(services: Services): Route[] {
  const { database, auth } = services;
  const shares = new Shares(services);
  const countRequest = requestLimit();

  async function admit(token: string, { headers }: Request): Promise<ShareRow> {
    const share = findOpenShare(database, token);
    if (!share) throw notFound('share');
    await countRequest(share.audience === 'team' ? (await auth.identify(headers)).id : share.id);
    return share;
  }

  function pageOf({ id }: ShareRow, page: number): SharedItem[] {
    const items = findSharePage(database, id, page);
    if (!items) throw notFound('page');
    return items;
  }

  function* pagesOf(share: ShareRow): Generator<SharedItem[]> {
    for (let page = 1; page <= share.pages; page++) yield pageOf(share, page);
  }

  return [
    defineRoute({
      method: 'get',
      path: '/shared/{token}',
      summary: "A share's redacted transcript. One for the team takes a sign-in",
      description:
        'In pages of 500 rows or about 1 MB. 404 once it has expired or is revoked, and while admins ' +
        'forbid public links.',
      access: 'public',
      query: z.object({ page: z.coerce.number().int().min(1).default(1) }),
      response: sharedPage,
      async handle({ params, query, request }) {
        const share = await admit(params.token, request);
        const { head, audience, createdAt, expiresAt, pages } = share;
        return { ...head, audience, createdAt, expiresAt, pages, items: pageOf(share, query.page) };
      },
    }),
    defineRoute({
      method: 'get',
      path: '/shared/{token}/export',
      summary: 'Download a share',
      access: 'public',
      query: exportQuery,
      response: 'bytes',
      async handle({ params, query, request }) {
        const share = await admit(params.token, request);
        return transcriptDownload(query.format, share.head, pagesOf(share));
      },
    }),
    defineRoute({
      method: 'get',
      path: '/sessions/{id}/export',
      summary: "Download a session's transcript, with its secrets redacted",
      description:
        'JSONL has a line with the `title`, `plan` and `todos`, and then one for each row. The owner and ' +
        'admins can ask for `redact=false`, which is audited.',
      access: 'session:view',
      query: exportQuery.extend({
        redact: z.stringbool().default(true).describe('`false` takes the owner or an admin, and is audited'),
      }),
      response: 'bytes',
      async handle({ session, query, user }) {
        const { items, ...head } = await (query.redact
          ? shares.redactedExport(session, user)
          : shares.plainExport(session, user));
        return transcriptDownload(query.format, head, [items]);
      },
    }),
  ];
}
