// One attempt at a delivery, signed as the Standard Webhooks specification says.
import { createHmac, randomBytes } from 'node:crypto';
import { messageOf } from '@/lib/protocol/errors';
import type { DeliveryResult, Notification } from '@/lib/protocol/notifications';
import type { Core } from '@/server/feature';
import { readUpTo } from '@/server/platform/fetch-over';
import { Refusal } from '@/server/platform/refusal';
import { fetchOutside } from '@/server/sandbox/network/request';
import type { WebhookRow } from './tables';

const SECRET_PREFIX = 'whsec_';
const TIMEOUT_SECONDS = 15;
/** Such as Slack's `channel_not_found`. Nothing else of an answer is shown, since it may come from a private host. */
const ERROR_WORD = /^[a-z_]{1,60}$/;

export const newSecret = (): string => SECRET_PREFIX + randomBytes(32).toString('base64');

export function signatureOf(secret: string, id: string, timestamp: string, body: string): string {
  const key = Buffer.from(secret.slice(SECRET_PREFIX.length), 'base64');
  return `v1,${createHmac('sha256', key).update(`${id}.${timestamp}.${body}`).digest('base64')}`;
}

export interface Attempt extends Omit<DeliveryResult, 'at'> {
  /** How long the receiver asks to be left alone. */
  waitMs?: number;
}

/** It follows no redirect, and never rejects. */
export async function post(
  { vault, outbound }: Pick<Core, 'vault' | 'outbound'>,
  { host, sealedUrl, sealedSecret }: WebhookRow,
  message: Notification,
  stopping: AbortSignal,
): Promise<Attempt> {
  const timeout = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
  try {
    const body = JSON.stringify(message);
    const timestamp = String(Math.floor(Date.now() / 1000));
    const answer = await fetchOutside(outbound, new URL(vault.open(sealedUrl)), {
      method: 'POST',
      headers: {
        'content-type': 'application/json',
        'user-agent': 'Berth',
        'webhook-id': message.id,
        'webhook-timestamp': timestamp,
        'webhook-signature': signatureOf(vault.open(sealedSecret), message.id, timestamp, body),
      },
      body,
      signal: AbortSignal.any([stopping, timeout]),
    });
    // The status stands, even if the rest of the answer breaks off.
    const said = await readUpTo(answer.body, 100).then(
      ({ bytes }) => bytes.toString().trim(),
      () => '',
    );
    const { ok, status, headers } = answer;
    if (ok) return { ok, message: `${host} answered ${status}.` };
    const why = status < 400 ? ', and Berth follows no redirect' : ERROR_WORD.test(said) ? ` (${said})` : '';
    const after = headers.get('retry-after') ?? '';
    const waitMs = /^\d+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now();
    return { ok, message: `${host} answered ${status}${why}.`, waitMs: waitMs > 0 ? waitMs : undefined };
  } catch (error) {
    if (timeout.aborted)
      return { ok: false, message: `${host} did not answer in ${TIMEOUT_SECONDS} seconds.` };
    const cause = messageOf(error);
    return { ok: false, message: error instanceof Refusal ? cause : `Nothing reached ${host}: ${cause}` };
  }
}
