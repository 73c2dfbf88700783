import { createHash, type Hash } from 'node:crypto';
import { closeSync, constants, openSync, readSync, type Stats, statSync } from 'node:fs';
import { OperationFailure } from '@/lib/executor/operation';
import { tooLarge } from '@/server/executor/failures';

export function newHash(): Hash {
  return createHash('sha256');
}

export function hashOf(chunks: Iterable<Uint8Array>): string {
  const hash = newHash();
  for (const chunk of chunks) hash.update(chunk);
  return hash.digest('hex');
}

/** Refuses what is not a regular file, since reading a pipe or a device may never end. */
export function statFile(path: string): Stats {
  const stats = statSync(path);
  if (stats.isFile()) return stats;
  const kind = stats.isDirectory() ? 'a folder' : 'a pipe, socket or device';
  throw new OperationFailure('not_a_file', `${path} is ${kind}, not a file.`);
}

/** The file up to its present size, so that one that keeps growing still has an end. */
export function* chunksOf(path: string, chunkBytes: number = 256 * 1024): Generator<Buffer> {
  let left = statFile(path).size;
  const descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    while (left > 0) {
      const chunk = Buffer.allocUnsafe(Math.min(left, chunkBytes));
      const length = readSync(descriptor, chunk);
      if (length === 0) return;
      left -= length;
      yield chunk.subarray(0, length);
    }
  } finally {
    closeSync(descriptor);
  }
}

export function loadFile(path: string, maxBytes: number): Buffer {
  const { size } = statFile(path);
  if (size > maxBytes) throw tooLarge(path, size, maxBytes);
  const chunks = [...chunksOf(path, size)];
  return chunks.length === 1 && chunks[0] ? chunks[0] : Buffer.concat(chunks);
}
