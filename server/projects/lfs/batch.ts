// Git LFS's batch API and its basic transfers. Berth speaks them itself, so that every address passes the guard.
import { createReadStream, createWriteStream, type ReadStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import pLimit from 'p-limit';
import type { Response } from 'undici';
import { z } from 'zod';
import { headOf } from '@/lib/text/cut';
import { configIn } from '@/server/projects/mirror-contents';
import { parseGitUrl, pathOf, type Remote } from '@/server/projects/remote';
import { runOverSsh } from '@/server/projects/transport';
import type { Mirror } from '@/server/projects/upstream';
import { TRANSFER_LIMIT_MS } from '@/server/projects/workspace-script';
import { discard, followRequest, guardedFetch, type Outgoing } from '@/server/sandbox/network/request';
import type { Pointer } from './pointers';
import { lfsFailure, objectPath, storeObject } from './store';

// Where a repository's LFS server is, and how to sign in to it.

export type Direction = 'download' | 'upload';

const link = z.object({
  href: z.url({ protocol: /^https?$/ }),
  header: z.record(z.string(), z.string()).nullish(),
});
type Link = z.infer<typeof link>;

/** The remote, unless the commit's `.lfsconfig` names another server. */
export async function lfsRemoteOf(
  { folder, remote }: Mirror,
  commit: string | undefined,
): Promise<{ remote: Remote; isExact: boolean } | undefined> {
  const named = commit && (await configIn(folder, commit, '.lfsconfig')).get('lfs.url');
  if (named && /^https?:/i.test(named)) return { remote: parseGitUrl(named).remote, isExact: true };
  return remote && { remote, isExact: false };
}

/** The project's token, for a URL on its own origin and no other. */
function loginFor({ upstream }: Mirror, href: string): Record<string, string> {
  const secret = upstream.secretFor(parseGitUrl(new URL(href).origin).remote);
  if (secret?.kind !== 'token') return {};
  return { authorization: `Basic ${Buffer.from(`${secret.username}:${secret.token}`).toString('base64')}` };
}

export async function endpointOf(
  mirror: Mirror,
  { remote, isExact }: { remote: Remote; isExact: boolean },
  direction: Direction,
): Promise<Link> {
  if (remote.protocol === 'http' || remote.protocol === 'https') {
    const url = remote.url.replace(/\/+$/, '');
    return { href: isExact ? url : `${url.replace(/\.git$/, '')}.git/info/lfs` };
  }
  if (remote.protocol !== 'ssh') throw lfsFailure(`${remote.url} has no LFS server.`);
  const source = await mirror.upstream.sourceOf(remote);
  // The URL's grammar allows no quote in a path.
  const command = `git-lfs-authenticate '${pathOf(remote)}' ${direction}`;
  try {
    return link.parse(JSON.parse(await runOverSsh(source, mirror.upstream, mirror.folder, command)));
  } catch {
    throw lfsFailure(`${remote.host} did not let the deploy key ${direction} LFS objects.`);
  }
}

const MEDIA_TYPE = 'application/vnd.git-lfs+json';
const AS_JSON = { accept: MEDIA_TYPE, 'content-type': MEDIA_TYPE };
const BATCH_SIZE = 100;
const TRANSFERS_AT_ONCE = 4;

const complaint = z.object({ message: z.string().transform((text) => headOf(text, 300)) });
const batchAnswer = z.object({
  objects: z.array(
    z.object({
      oid: z.string(),
      authenticated: z.boolean().nullish(),
      actions: z.object({ download: link, upload: link, verify: link }).partial().nullish(),
      error: complaint.nullish(),
    }),
  ),
});
type Offer = z.infer<typeof batchAnswer>['objects'][number];

function headersFor(
  mirror: Mirror,
  { href, header }: Link,
  own: Record<string, string>,
  signedIn = false,
): Headers {
  const headers = new Headers({
    'user-agent': 'git-lfs (berth)',
    ...own,
    ...(!signedIn && loginFor(mirror, href)),
  });
  for (const [name, value] of Object.entries(header ?? {})) headers.set(name, value);
  // Uploads always state their length.
  headers.delete('transfer-encoding');
  return headers;
}

async function askForOffers(mirror: Mirror, endpoint: Link, request: object): Promise<Offer[]> {
  const answer = await guardedFetch(mirror.upstream.outbound)(
    `${endpoint.href.replace(/\/$/, '')}/objects/batch`,
    {
      method: 'POST',
      headers: headersFor(mirror, endpoint, AS_JSON),
      body: JSON.stringify({ ...request, transfers: ['basic'] }),
    },
  );
  const body: unknown = await answer.json().catch(() => undefined);
  const offers = answer.ok ? batchAnswer.safeParse(body).data?.objects : undefined;
  if (offers) return offers;
  const said = complaint.safeParse(body).data?.message ?? 'It gave no reason.';
  throw lfsFailure(`The LFS server at ${new URL(endpoint.href).host} answered ${answer.status}. ${said}`);
}

async function transfer(
  mirror: Mirror,
  pointer: Pointer,
  direction: Direction,
  offer?: Offer,
): Promise<void> {
  const refused = (cause: string): Error =>
    lfsFailure(`The LFS object ${pointer.oid.slice(0, 12)} could not be ${direction}ed: ${cause}`);
  if (!offer || offer.error) throw refused(offer?.error?.message ?? 'the server left it out.');
  const { download, upload, verify } = offer.actions ?? {};

  const send = async (
    action: Link,
    own: Record<string, string>,
    request: Pick<Outgoing, 'method' | 'body'>,
  ): Promise<Response> => {
    const url = new URL(action.href);
    const answer = await followRequest(mirror.upstream.outbound, url, {
      ...request,
      headers: headersFor(mirror, action, own, offer.authenticated === true),
      signal: AbortSignal.timeout(TRANSFER_LIMIT_MS),
    });
    if (answer.ok) return answer;
    await discard(answer);
    throw refused(`${url.host} answered ${answer.status}.`);
  };

  if (direction === 'download') {
    if (!download) throw refused('the server does not have it.');
    return storeObject(mirror.folder, pointer, async (file) => {
      const { body } = await send(download, {}, {});
      await pipeline(async function* () {
        let size = 0;
        for await (const chunk of body ?? []) {
          size += chunk.length;
          if (size > pointer.size) throw refused('it is larger than its pointer says.');
          yield chunk;
        }
      }, createWriteStream(file));
    });
  }
  // With no action, the server has it already.
  if (!upload) return;
  const content = { 'content-type': 'application/octet-stream', 'content-length': String(pointer.size) };
  const body = (): ReadStream => createReadStream(objectPath(mirror.folder, pointer));
  await discard(await send(upload, content, { method: 'PUT', body }));
  if (verify) await discard(await send(verify, AS_JSON, { method: 'POST', body: JSON.stringify(pointer) }));
}

/** Moves objects between the mirror's store and an LFS server. One that fails does not hold back the rest. */
export async function exchangeObjects(
  mirror: Mirror,
  endpoint: Link,
  direction: Direction,
  pointers: Pointer[],
  branch?: string,
): Promise<void> {
  const limit = pLimit(TRANSFERS_AT_ONCE);
  const ref = branch && { name: `refs/heads/${branch}` };
  const failures: unknown[] = [];
  for (let at = 0; at < pointers.length; at += BATCH_SIZE) {
    const objects = pointers.slice(at, at + BATCH_SIZE);
    const offers = await askForOffers(mirror, endpoint, { operation: direction, ref, objects });
    await limit.map(objects, (pointer) => {
      const offer = offers.find(({ oid }) => oid === pointer.oid);
      return transfer(mirror, pointer, direction, offer).catch((error: unknown) => failures.push(error));
    });
  }
  if (failures.length > 0) throw failures[0];
}
