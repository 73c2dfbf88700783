import { type FileVersion, imageType } from '@/lib/protocol/changes';
import { textFile } from '@/server/executor/text/text-file';
import { BOM, detectEncoding } from '@/server/platform/encoding';
import { type Entry, isExecutable } from './entries';

/** Two versions, escaped, must fit in one reply. */
const MAX_SHOWN_BYTES = 3 * 1024 * 1024;

const ENDINGS = [
  ['CRLF', /\r\n/],
  ['LF', /(?<!\r)\n/],
  ['CR', /\r(?!\n)/],
] as const;

/** An entry as a reviewer sees it. */
export async function versionOf(path: string, entry: Entry | null): Promise<FileVersion | null> {
  if (!entry) return null;
  const facts = { hash: entry.hash, size: entry.size, executable: isExecutable(entry) };
  if (entry.kind === 'repository') return { ...facts, kind: 'repository' };
  const bytes = entry.size > MAX_SHOWN_BYTES ? undefined : await entry.bytes();
  // A checkout filter can make a file larger than git has it.
  facts.size = bytes?.length ?? entry.size;
  if (!bytes || bytes.length > MAX_SHOWN_BYTES) return { ...facts, kind: 'large' };
  if (entry.kind === 'link') return { ...facts, kind: 'link', text: bytes.toString() };

  const extension = /\.(\w+)$/.exec(path)?.[1]?.toLowerCase().replace('jpg', 'jpeg');
  const mediaType = imageType.safeParse(`image/${extension}`).data;
  if (mediaType) return { ...facts, kind: 'image', mediaType, data: bytes.toString('base64') };

  const codec = detectEncoding(bytes);
  if (!codec) return { ...facts, kind: 'binary' };
  const { raw, text } = textFile(bytes, codec);
  const endings = ENDINGS.filter(([, pattern]) => pattern.test(raw));
  return {
    ...facts,
    kind: 'text',
    text,
    format: codec.name.toUpperCase() + (raw.startsWith(BOM) ? ' with BOM' : ''),
    endings: endings.length > 1 ? 'mixed' : endings[0]?.[0],
  };
}
