// A file's ETag is the hash of its content.
import { ANY_HASH } from '@/lib/executor/files';
import { OperationFailure } from '@/lib/executor/operation';
import { Refusal } from '@/server/platform/refusal';

export function entityTag(hash: string): string {
  return `"${encodeURIComponent(hash.toWellFormed())}"`;
}

/** A proxy that compresses a reply marks its tag as weak; the content is still the same. */
export function hashesIn(header: string | null): string[] {
  return header === null ? [] : header.split(',').map((tag) => tag.trim().replace(/^(W\/)?"|"$/g, ''));
}

/** What a write's headers demand of the file: a hash, null for "must be new", or nothing. */
export function expectedHash(headers: Headers): string | null | undefined {
  const [hash, ...others] = hashesIn(headers.get('if-match'));
  if (others.length > 0) throw new Refusal(400, 'invalid_request', 'If-Match takes one ETag.');
  if (hash !== undefined) return hash === '*' ? ANY_HASH : hash;
  return headers.get('if-none-match') === '*' ? null : undefined;
}

/** For a write that expected no file, finding one is a failed precondition like any other. */
export function asStale(error: unknown): never {
  throw error instanceof OperationFailure && error.code === 'exists'
    ? new Refusal(412, 'exists', error.message)
    : error;
}
