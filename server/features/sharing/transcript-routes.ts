// Reading transcripts: through a share's link, and as a download.
import { ReadableStream } from 'node:stream/web';
import { setImmediate } from 'node:timers/promises';
import { z } from 'zod';
import type { SharedItem } from '@/lib/protocol/shared-items';
import { type ExportFormat, exportFormat, sharedPage, type TranscriptHead } from '@/lib/protocol/shares';
import type { Auth } from '@/server/auth/auth';
import { requestLimit } from '@/server/http/request-limit';
import { defineRoute, type Route } from '@/server/http/route';
import { notFound } from '@/server/platform/refusal';
import { findOpenShare } from './links';
import { markdownHead, markdownOf } from './markdown';
import { findSharePage, type ShareRow } from './queries';
import { Shares, type ShareServices } from './shares';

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
    defineRoute('get', '/shared/{token}', {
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
    defineRoute('get', '/shared/{token}/export', {
      summary: 'Download a share',
      access: 'public',
      query: exportQuery,
      response: 'bytes',
      async handle({ params, query, request }) {
        const share = await admit(params.token, request);
        return transcriptDownload(query.format, share.head, pagesOf(share));
      },
    }),
    defineRoute('get', '/sessions/{id}/export', {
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

const ROWS_PER_CHUNK = 100;

interface Writer {
  contentType: string;
  extension: string;
  head(head: TranscriptHead): string;
  row(item: SharedItem): string;
}

const writers: Record<ExportFormat, Writer> = {
  markdown: {
    contentType: 'text/markdown; charset=utf-8',
    extension: 'md',
    head: (head) => `${markdownHead(head)}\n`,
    row: (item) => markdownOf(item).replace(/^.+/s, (text) => `\n${text}\n`),
  },
  jsonl: {
    contentType: 'application/jsonl; charset=utf-8',
    extension: 'jsonl',
    head: (head) => `${JSON.stringify({ kind: 'transcript', ...head })}\n`,
    row: (item) => `${JSON.stringify(item)}\n`,
  },
};

function transcriptDownload(
  format: ExportFormat,
  head: TranscriptHead,
  pages: Iterable<SharedItem[]>,
): Response {
  const writer = writers[format];
  async function* chunks(): AsyncGenerator<Uint8Array> {
    yield Buffer.from(writer.head(head));
    for (const items of pages) {
      for (let start = 0; start < items.length; start += ROWS_PER_CHUNK) {
        const rows = items.slice(start, start + ROWS_PER_CHUNK).map((item) => writer.row(item));
        yield Buffer.from(rows.join(''));
        await setImmediate();
      }
    }
  }
  const words = head.title.toLowerCase().match(/[a-z\d]+/g) ?? ['transcript'];
  const name = `${words.join('-').slice(0, 60)}.${writer.extension}`;
  return new Response(ReadableStream.from(chunks()), {
    headers: { 'content-type': writer.contentType, 'content-disposition': `attachment; filename="${name}"` },
  });
}
