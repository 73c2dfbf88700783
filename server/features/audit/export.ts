import { ReadableStream } from 'node:stream/web';
import { stringify } from 'csv-stringify/sync';
import type { AuditFormat, NamedAuditEntry } from '@/lib/protocol/audit';
import { cutLine } from '@/lib/text/cut';

const COLUMNS = Object.entries({
  id: 'id',
  at: 'at',
  category: 'category',
  action: 'action',
  outcome: 'outcome',
  subject: 'subject',
  'person.name': 'person',
  rule: 'rule',
  layer: 'layer',
  'details.tool': 'tool',
  'details.mode': 'mode',
  projectName: 'project',
  sessionTitle: 'session',
  ownerName: 'session_owner',
  'person.id': 'person_id',
  projectId: 'project_id',
  sessionId: 'session_id',
  seq: 'seq',
  details: 'details',
  'responsible.person.name': 'responsible',
  'responsible.act': 'responsible_act',
  'responsible.person.id': 'responsible_id',
}).map(([key, header]) => ({ key, header }));

/** Excel spills a longer cell into the next row. */
const MAX_CELL_CHARS = 32_000;

const CSV = {
  columns: COLUMNS,
  record_delimiter: 'windows',
  escape_formulas: true,
  // Quotes also keep a cell whole where the spreadsheet's own separator is a semicolon.
  quoted_string: true,
  cast: {
    // The library guards a formula sign only as the first character, and an import may trim what precedes it.
    string: (text: string) => cutLine(/^\s+[=+@-]/.test(text) ? `'${text}` : text, MAX_CELL_CHARS),
    object: (value: object) => cutLine(JSON.stringify(value), MAX_CELL_CHARS),
  },
} as const;

interface Writer {
  contentType: string;
  head: string;
  write(entries: NamedAuditEntry[]): string;
}

const writers: Record<AuditFormat, Writer> = {
  csv: {
    contentType: 'text/csv; charset=utf-8',
    // Without the byte order mark, Excel reads UTF-8 as a local code page.
    head: stringify([], { ...CSV, header: true, bom: true }),
    write: (entries) => stringify(entries, CSV),
  },
  jsonl: {
    contentType: 'application/jsonl; charset=utf-8',
    head: '',
    write: (entries) => entries.map((entry) => `${JSON.stringify(entry)}\n`).join(''),
  },
};

/** A download that reads the next batch only when the caller has taken the last. */
export function auditDownload(format: AuditFormat, batches: AsyncIterable<NamedAuditEntry[]>): Response {
  const writer = writers[format];
  async function* chunks(): AsyncGenerator<Uint8Array> {
    if (writer.head) yield Buffer.from(writer.head);
    for await (const batch of batches) yield Buffer.from(writer.write(batch));
  }
  const name = `berth-audit-${new Date().toISOString().slice(0, 10)}.${format}`;
  return new Response(ReadableStream.from(chunks()), {
    headers: { 'content-type': writer.contentType, 'content-disposition': `attachment; filename="${name}"` },
  });
}
