import {
  auditFilter,
  auditFormat,
  auditPage,
  auditQuery,
  explainedAuditEntry,
  type NamedAuditEntry,
} from '@/lib/protocol/audit';
import type { Core, Feature } from '@/server/feature';
import { defineRoute } from '@/server/http/route';
import { notFound } from '@/server/platform/refusal';
import { auditDownload } from './export';
import { Origins } from './origin';
import { findAuditEntry, scanAudit, searchAudit } from './search';

export { Origins } from './origin';

const EXPORT_BATCH_SIZE = 250;

/** Searches and exports the audit log, which the core writes. */
export function auditFeature({ database }: Core): Feature {
  const routes = [
    defineRoute('get', '/audit', {
      summary: 'Search the audit log, newest first',
      description:
        'The actions include `call.allowed`, `call.denied`, `connection.allowed`, `connection.denied`, ' +
        '`mode.changed`, `mode.planned`, `switches.changed`, `sign-in.succeeded`, `sign-in.failed`, ' +
        '`sign-in.ended`, `user.added`, `user.invited`, `user.renamed`, `user.disabled`, `user.enabled`, ' +
        '`role.changed`, `email.changed`, `password.reset`, `password.chosen`, `password.changed`, ' +
        '`token.created`, `token.revoked`, `member.added`, `member.changed`, `member.removed`, ' +
        '`session.opened`, `session.closed`, `driver.invited`, `driver.removed`, `handover.offered`, ' +
        '`handover.declined`, `handover.withdrawn`, `session.handed_over`, ' +
        '`transcript.exported_unredacted`, `session.deleted`, `session.expired` and `oidc.saved`.',
      access: 'admin',
      query: auditQuery,
      response: auditPage,
      async handle({ query, request }) {
        const { entries, more } = await searchAudit(database, query, request.signal);
        const origins = new Origins(database);
        return { entries: entries.map((entry) => origins.withResponsible(entry)), more };
      },
    }),
    defineRoute('get', '/audit/export', {
      summary: 'Download every entry that fits the filter',
      description:
        'CSV is UTF-8 with a byte order mark and CRLF. A cell is cut at 32,000 characters, and one that a ' +
        'spreadsheet would run as a formula gets a leading apostrophe. JSONL holds the entries unchanged.',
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
    defineRoute('get', '/audit/entries/{id}', {
      summary: 'An entry, and for a decision who added its rule or set its mode',
      description:
        'A command line is credited to the rule for its first part that does more than read, or to the ' +
        'mode if such a part has no rule. The rules for its other parts are in `otherRules`.',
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
  return { routes };
}
