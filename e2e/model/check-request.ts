import { cachingInvariants } from './invariants/caching';
import { envelopeInvariants } from './invariants/envelope';
import { imageInvariants } from './invariants/images';
import {
  type Endpoint,
  firstBroken,
  type Invariant,
  misshapen,
  type Rejection,
} from './invariants/invariant';
import { messageInvariants } from './invariants/messages';
import { thinkingInvariants } from './invariants/thinking';
import { toolInvariants } from './invariants/tools';
import { requestBody } from './request-body';

export const invariants: Invariant[] = [
  ...envelopeInvariants,
  ...messageInvariants,
  ...toolInvariants,
  ...imageInvariants,
  ...cachingInvariants,
  ...thinkingInvariants,
];

/** Why the Messages API would refuse this request body, or undefined if it would not. */
export function checkRequest(body: unknown, endpoint: Endpoint = {}): Rejection | undefined {
  const parsed = requestBody.safeParse(body);
  return parsed.success ? firstBroken(invariants, parsed.data, endpoint) : misshapen(parsed.error);
}
