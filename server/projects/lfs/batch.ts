// Git LFS's batch API and its basic transfers. Berth speaks them itself, so that every address passes the guard.
import { createReadStream, createWriteStream, type ReadStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import pLimit from 'p-limit';
import type { Response } from 'undici';
import { z } from 'zod';
import { headOf } from '@/lib/text/cut';
import type { Mirror } from '@/server/projects/upstream';
import { TRANSFER_LIMIT_MS } from '@/server/projects/workspace-script';
import { discard, followRequest, guardedFetch, type Outgoing } from '@/server/sandbox/network/request';
import { type Direction, type Link, link, loginFor } from './endpoint';
import type { Pointer } from './pointers';
import { lfsFailure, objectPath, storeObject } from './store';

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
