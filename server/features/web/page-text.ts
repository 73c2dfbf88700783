import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { decodeBuffer } from 'encoding-sniffer';
import pLimit from 'p-limit';
import { logger } from '@/server/platform/logger';
import { packageFile } from '@/server/platform/package-files';
import type { Download } from './download';
import type { Converted } from './html-to-markdown';

const CONVERSION_MS = 15_000;
const HEAP_MB = 384;
const DECLARATION_BYTES = 4096;
const BOM_BYTES = 3;
const HTML = /^(text\/html|application\/xhtml\+xml)$/;
const TEXT =
  /^text\/|[/+](json|xml|yaml)$|^application\/(x-)?(javascript|typescript|ndjson|jsonl|yaml|toml|sh|sql)$/;
/** Hosts say these of any file that they do not know. */
const UNSAID = ['', 'application/octet-stream', 'binary/octet-stream'];

const inTurn = pLimit(2);

export function mayBeReadable(type: string): boolean {
  return TEXT.test(type) || UNSAID.includes(type) || /^image\/(png|jpe?g|gif|webp)$/.test(type);
}

/** A body as a model should read it. Nothing if it is not text. */
export async function pageText(
  { url, type, charset }: Download,
  bytes: Buffer,
  signal: AbortSignal,
): Promise<(Converted & { note?: string }) | undefined> {
  const isHtml =
    HTML.test(type) || (type === '' && /^\s*<(!doctype )?html/i.test(bytes.toString('utf8', 0, 200)));
  const text = decodeBuffer(bytes, {
    transportLayerEncodingLabel: charset,
    // Plain text may quote a declaration, so only its BOM counts.
    maxBytes: isHtml || type.endsWith('xml') ? DECLARATION_BYTES : BOM_BYTES,
    defaultEncoding: 'utf-8',
  });
  if (!TEXT.test(type) && (!UNSAID.includes(type) || text.includes('\0'))) return undefined;
  if (!isHtml) return { text };
  try {
    return await inTurn(() => convert(text, url, signal));
  } catch (error) {
    signal.throwIfAborted();
    logger.warn({ err: error, host: new URL(url).host }, 'A page could not be turned into Markdown');
    return { text, note: 'The page is too large or too tangled to turn into Markdown, so this is its HTML.' };
  }
}

/** On a thread that can be ended, since a page can be built to take any amount of time, stack or memory. */
async function convert(html: string, url: string, signal: AbortSignal): Promise<Converted> {
  signal.throwIfAborted();
  const worker = new Worker(packageFile('dist', 'markdown.js'), {
    workerData: { html, url },
    resourceLimits: { maxOldGenerationSizeMb: HEAP_MB },
  });
  const timer = setTimeout(() => worker.emit('error', new Error('Out of time')), CONVERSION_MS);
  try {
    const [converted] = await once(worker, 'message', { signal });
    return converted;
  } finally {
    clearTimeout(timer);
    await worker.on('error', () => {}).terminate();
  }
}
