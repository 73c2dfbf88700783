import {
  auditFilter,
  auditFormat,
  auditPage,
  auditQuery,
  explainedAuditEntry,
  type NamedAuditEntry,
} from '@/lib/protocol/audit';
import { Origins } from '@/server/db/audit-origin';
import { findAuditEntry, scanAudit, searchAudit } from '@/server/db/audit-search';
import type { Database } from '@/server/db/database';
import { auditDownload } from '@/server/http/audit-export';
import { defineRoute, type Route } from '@/server/http/route';
import { notFound } from '@/server/platform/refusal';

const EXPORT_BATCH_SIZE = 250;

export function auditRoutes({ database }: { database: Database }): Route[] {
  return [
    defineRoute({
      method: 'get',
      path: '/audit',
      summary: 'Search the audit log, newest first',
      access: 'admin',
      query: auditQuery,
      response: auditPage,
      async handle({ query, request }) {
        const { entries, more } = await searchAudit(database, query, request.signal);
        const origins = new Origins(database);
        return { entries: entries.map((entry) => origins.withResponsible(entry)), more };
      },
    }),
    defineRoute({
      method: 'get',
      path: '/audit/export',
      summary: 'Download every entry that fits the filter',
      access: 'admin',
      query: auditFilter.extend({ format: auditFormat.default('csv') }),
      response: 'bytes',
      handle({ query: { format, ...filter }, request: { signal } }) {
        const origins = new Origins(database);
        async function* batches(): AsyncGenerator<NamedAuditEntry[]> {
          for await (const batch of scanAudit(database, filter, { batchSize: EXPORT_BATCH_SIZE, signal }))
            yield batch.map((entry) => origins.withResponsible(entry));
        }
        return auditDownload(format, batches());
      },
    }),
    defineRoute({
      method: 'get',
      path: '/audit/entries/{id}',
      summary: 'An entry, and for a decision who added its rule or set its mode',
      access: 'admin',
      response: explainedAuditEntry,
      handle({ params }) {
        const entry = /^\d{1,15}$/.test(params.id) ? findAuditEntry(database, Number(params.id)) : undefined;
        if (!entry) throw notFound('entry');
        const origins = new Origins(database);
        return { ...origins.withResponsible(entry), origin: origins.causeOf(entry).origin };
      },
    }),
  ];
}
