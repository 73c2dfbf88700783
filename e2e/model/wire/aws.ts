// AWS's framing and signature, written from their specifications so that the SDK does not judge itself.
import { createHash, createHmac } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { crc32 } from 'node:zlib';

export const AWS_KEYS = { accessKeyId: 'AKIDSCRIPTED', secretAccessKey: 'dummy-secret' };
const STRING_HEADER = 7;

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

const withChecksum = (...parts: Buffer[]): Buffer =>
  Buffer.concat([...parts, uint32(crc32(Buffer.concat(parts)))]);

/** One message of a binary event stream. */
export function awsEvent(headers: Record<string, string>, json: object): Buffer {
  const head = Buffer.concat(
    Object.entries({ ...headers, ':content-type': 'application/json' }).map(([name, value]) =>
      Buffer.from([name.length, ...Buffer.from(name), STRING_HEADER, 0, value.length, ...Buffer.from(value)]),
    ),
  );
  const payload = Buffer.from(JSON.stringify(json));
  const prelude = withChecksum(uint32(head.length + payload.length + 16), uint32(head.length));
  return withChecksum(prelude, head, payload);
}

const sha256 = (text: string | Buffer): string => createHash('sha256').update(text).digest('hex');
const hmac = (key: string | Buffer, text: string): Buffer => createHmac('sha256', key).update(text).digest();

/** AWS's words for what is wrong with a request's Signature Version 4, if anything is. */
export function signatureFault(
  { method, url = '', headers }: IncomingMessage,
  body: Buffer,
  region: string,
): string | undefined {
  const form = /Credential=([^/]+)\/([^,]+), ?SignedHeaders=([^,]+), ?Signature=(\w+)/;
  const [, keyId, scope = '', names = '', signature] = form.exec(headers.authorization ?? '') ?? [];
  if (keyId !== AWS_KEYS.accessKeyId) return 'The security token included in the request is invalid.';
  if (!scope.endsWith(`/${region}/bedrock/aws4_request`))
    return 'Credential should be scoped to a valid region.';

  const [path = '', query = ''] = url.split('?');
  const signed = names.split(';').map((name) => `${name}:${String(headers[name]).trim()}\n`);
  const escaped = path.split('/').map(encodeURIComponent).join('/');
  const request = [method, escaped, query, signed.join(''), names, sha256(body)].join('\n');
  const key = scope.split('/').reduce<string | Buffer>(hmac, `AWS4${AWS_KEYS.secretAccessKey}`);
  const right = hmac(key, ['AWS4-HMAC-SHA256', headers['x-amz-date'], scope, sha256(request)].join('\n'));
  if (right.toString('hex') === signature) return undefined;
  return 'The request signature we calculated does not match the signature you provided. Check your AWS Secret Access Key and signing method.';
}
