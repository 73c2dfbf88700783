import { ReadableStream } from 'node:stream/web';
import { setImmediate } from 'node:timers/promises';
import type { SharedItem } from '@/lib/protocol/shared-items';
import type { ExportFormat, TranscriptHead } from '@/lib/protocol/shares';
import { markdownHead, markdownOf } from './markdown';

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

export function transcriptDownload(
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
