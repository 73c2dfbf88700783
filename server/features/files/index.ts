import { posix } from 'node:path';
import { z } from 'zod';
import { ANY_HASH, listFolder, makeFolder, movePath, removePath, writeFile } from '@/lib/executor/files';
import { findText } from '@/lib/executor/find-text';
import { OperationFailure } from '@/lib/executor/operation';
import { readText, writeText } from '@/lib/executor/text';
import {
  editorSave,
  editorText,
  fileMove,
  folderListing,
  MAX_UPLOAD_BYTES,
  savedFile,
} from '@/lib/protocol/files';
import { foundText, textSearch } from '@/lib/protocol/text-search';
import type { Core, Feature } from '@/server/feature';
import { defineRoute } from '@/server/http/route';
import { entryPath, targetPath } from '@/server/http/workspace-path';
import { Refusal } from '@/server/platform/refusal';
import { downloadFile } from '@/server/sandbox/download';
import type { Executor } from '@/server/sandbox/sandbox';

/** Its save must fit in a JSON body. */
const MAX_EDITOR_BYTES = 5 * 1024 * 1024;
const MAX_FOLDER_ENTRIES = 10_000;

const pathQuery = z.object({ path: z.string().min(1).describe('Relative to the workspace') });

/** A workspace's files, for the editor and the explorer. */
export function filesFeature({ sessions }: Core): Feature {
  const workspace = (id: string): Executor => sessions.get(id).workspace;
  const routes = [
    defineRoute('get', '/sessions/{id}/file', {
      summary: "Download a file's bytes",
      description:
        'Up to 100 MB. Sets `ETag`, and answers 304 to a matching `If-None-Match`. Here and in the other ' +
        'file routes, `path` is relative to the workspace, and one that leads outside answers 400.',
      access: 'session:view',
      query: pathQuery,
      response: 'bytes',
      async handle({ session, query, request }) {
        const sandbox = workspace(session.id);
        const path = await targetPath(sandbox, query.path);
        const knownHashes = hashesIn(request.headers.get('if-none-match'));
        const input = { path, maxBytes: MAX_UPLOAD_BYTES, knownHashes };
        const { bytes, hash } = await downloadFile(sandbox, input, request.signal);
        const caching = { etag: entityTag(hash), 'cache-control': 'private, no-cache' };
        if (knownHashes.includes(hash)) return new Response(null, { status: 304, headers: caching });
        return new Response(bytes, { headers: { ...caching, ...asDownload(query.path, bytes.length) } });
      },
    }),

    defineRoute('put', '/sessions/{id}/file', {
      summary: 'Upload a file, making its folders',
      description: 'Up to 100 MB. 412 for a stale `If-Match`, or for `If-None-Match: *` if the file exists.',
      access: 'session:drive',
      needsRoom: true,
      query: pathQuery,
      body: 'bytes',
      response: savedFile,
      async handle({ user, session, query, body, request, replyHeaders }) {
        const sandbox = workspace(session.id);
        const path = await targetPath(sandbox, query.path);
        const input = { path, expectedHash: expectedHash(request.headers) };
        const { hash } = await sandbox.call(writeFile, input, { body }).catch(asStale);
        sessions.get(session.id).noteEdits([path], user.id);
        replyHeaders.set('etag', entityTag(hash));
        return { hash };
      },
    }),

    defineRoute('delete', '/sessions/{id}/file', {
      summary: 'Delete a file, a link, or a folder with its contents',
      description: '412 for a stale `If-Match`.',
      access: 'session:drive',
      query: pathQuery,
      async handle({ user, session, query, request }) {
        const sandbox = workspace(session.id);
        const path = await entryPath(sandbox, query.path);
        await sandbox.call(removePath, { path, expectedHash: expectedHash(request.headers) ?? undefined });
        sessions.get(session.id).noteEdits([path], user.id);
      },
    }),

    defineRoute('get', '/sessions/{id}/text', {
      summary: 'Read a file as text',
      description: '415 for a binary file, and 413 for one over 5 MB.',
      access: 'session:view',
      query: pathQuery,
      response: editorText,
      async handle({ session, query }) {
        const sandbox = workspace(session.id);
        return sandbox.call(readText, {
          path: await targetPath(sandbox, query.path),
          maxBytes: MAX_EDITOR_BYTES,
        });
      },
    }),

    defineRoute('put', '/sessions/{id}/text', {
      summary: 'Save text, keeping the encoding and line endings',
      description: '`hash` names the version that was edited, or is null for a new file. 412 if it is stale.',
      access: 'session:drive',
      query: pathQuery,
      body: editorSave,
      response: savedFile,
      async handle({ user, session, query, body }) {
        const sandbox = workspace(session.id);
        const path = await targetPath(sandbox, query.path);
        const saving = sandbox.call(
          writeText,
          { path, expectedHash: body.hash },
          { body: Buffer.from(body.text) },
        );
        const { hash } = await saving.catch(asStale);
        sessions.get(session.id).noteEdits([path], user.id);
        return { hash };
      },
    }),

    defineRoute('get', '/sessions/{id}/folder', {
      summary: 'List a folder',
      description: 'At most 10,000 entries.',
      access: 'session:view',
      query: z.object({ path: z.string().default('').describe('Relative to the workspace') }),
      response: folderListing,
      async handle({ session, query }) {
        const sandbox = workspace(session.id);
        return sandbox.call(listFolder, {
          path: await targetPath(sandbox, query.path),
          limit: MAX_FOLDER_ENTRIES,
        });
      },
    }),

    defineRoute('post', '/sessions/{id}/folder', {
      summary: 'Make a folder',
      access: 'session:drive',
      query: pathQuery,
      async handle({ session, query }) {
        const sandbox = workspace(session.id);
        await sandbox.call(makeFolder, { path: await targetPath(sandbox, query.path) });
      },
    }),

    defineRoute('post', '/sessions/{id}/find', {
      summary: "Find text in the workspace's files",
      description:
        'It skips what git ignores, binary files and files over 5 MB, and stops at 2,000 lines. A regular ' +
        'expression matches within one line.',
      access: 'session:view',
      body: textSearch,
      response: foundText,
      handle: ({ session, body, request: { signal } }) =>
        workspace(session.id).call(findText, { ...body, maxFileBytes: MAX_EDITOR_BYTES }, { signal }),
    }),

    defineRoute('post', '/sessions/{id}/move', {
      summary: 'Move or rename a file or folder',
      description: '409 if the target exists.',
      access: 'session:drive',
      body: fileMove,
      async handle({ user, session, body }) {
        const sandbox = workspace(session.id);
        const [from, to] = await Promise.all([entryPath(sandbox, body.from), entryPath(sandbox, body.to)]);
        await sandbox.call(movePath, { from, to });
        sessions.get(session.id).noteEdits([from, to], user.id);
      },
    }),
  ];
  return { routes };
}

/** A browser saves such a reply and never runs it, whatever the file holds. */
function asDownload(path: string, size: number): Record<string, string> {
  const name = Buffer.from(posix.basename(path))
    .toString('latin1')
    .replace(/[^\w.-]/g, percentEncoded);
  return {
    'content-type': 'application/octet-stream',
    'content-length': String(size),
    'content-disposition': `attachment; filename*=UTF-8''${name}`,
    'x-content-type-options': 'nosniff',
  };
}

function percentEncoded(byte: string): string {
  return `%${byte.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`;
}

// A file's ETag is the hash of its content.

function entityTag(hash: string): string {
  return `"${encodeURIComponent(hash.toWellFormed())}"`;
}

/** A proxy that compresses a reply marks its tag as weak; the content is still the same. */
function hashesIn(header: string | null): string[] {
  return header === null ? [] : header.split(',').map((tag) => tag.trim().replace(/^(W\/)?"|"$/g, ''));
}

/** What a write's headers demand of the file: a hash, null for "must be new", or nothing. */
function expectedHash(headers: Headers): string | null | undefined {
  const [hash, ...others] = hashesIn(headers.get('if-match'));
  if (others.length > 0) throw new Refusal(400, 'invalid_request', 'If-Match takes one ETag.');
  if (hash !== undefined) return hash === '*' ? ANY_HASH : hash;
  return headers.get('if-none-match') === '*' ? null : undefined;
}

/** For a write that expected no file, finding one is a failed precondition like any other. */
function asStale(error: unknown): never {
  throw error instanceof OperationFailure && error.code === 'exists'
    ? new Refusal(412, 'exists', error.message)
    : error;
}
