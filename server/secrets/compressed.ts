// Opens gzip and zip files for the scanner, since an archive of a folder takes its `.env` along.
import type { Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { fromBufferPromise } from 'yauzl';

export interface Packed {
  name: string;
  bytes: Buffer;
}

type Source = [name: string, content: Readable];

const GZIP = '1f8b08';
const ZIP = '504b0304';

/**
 * The files within one that is compressed, none for any other, and nothing if they are over the limit in all.
 * Of a damaged one it gives what comes before the damage.
 */
export async function filesWithin(file: Packed, maxBytes: number): Promise<Packed[] | undefined> {
  const files: { name: string; chunks: Buffer[] }[] = [];
  let size = 0;
  try {
    for await (const [name, content] of sourcesIn(file)) {
      const chunks: Buffer[] = [];
      files.push({ name, chunks });
      const pieces: AsyncIterable<Buffer> = content;
      for await (const piece of pieces) {
        size += piece.length;
        if (size > maxBytes) return undefined;
        chunks.push(piece);
      }
    }
  } catch {
    // Any bytes may begin as an archive does.
  }
  return files.map(({ name, chunks }) => ({ name, bytes: Buffer.concat(chunks) }));
}

async function* sourcesIn({ name, bytes }: Packed): AsyncGenerator<Source> {
  const start = bytes.toString('hex', 0, 4);
  if (start.startsWith(GZIP)) yield [name.replace(/\.gz$/, ''), createGunzip().end(bytes)];
  if (start !== ZIP) return;

  // Decoded names are checked as well, and one such as `../a` would end the reading.
  const zip = await fromBufferPromise(bytes, { decodeStrings: false });
  for await (const entry of zip.eachEntry()) {
    // One that is encrypted, or packed by a rare method, costs no other.
    const content = await zip.openReadStreamPromise(entry).catch(() => undefined);
    if (content) yield [entry.fileNameRaw.toString(), content];
  }
}
