import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import type { User } from '@/lib/protocol/accounts';
import { bearerToken } from '@/server/auth/callers';
import { findSignedInUser } from '@/server/db/sign-ins';
import type { Core } from '@/server/feature';
import { Refusal } from '@/server/platform/refusal';

const TICKET_MS = 60_000;
const PASS_MS = 12 * 60 * 60_000;

/** It names the sign-in or token that it came from, and so ends with that. */
const pass = z.object({
  origin: z.string(),
  expires: z.number(),
  signInId: z.string().optional(),
  token: z.string().optional(),
});

interface Ticket {
  origin: string;
  path: string;
  pass: string;
}

function refuse(): never {
  const message =
    'This preview is private, or your visit has ended. Open it again from its session in Berth.';
  throw new Refusal(401, 'unauthenticated', message);
}

/** A ticket is traded once for a pass: a sealed cookie for one preview's origin, which outlives a restart. */
export class Passes {
  readonly #tickets = new Map<string, Ticket>();

  constructor(private readonly services: Pick<Core, 'database' | 'auth' | 'vault'>) {}

  /** `headers` are those of the caller's request to the API. */
  async issueTicket(headers: Headers, origin: string, path: string): Promise<string> {
    const { auth, vault } = this.services;
    const { signInId } = await auth.callerOf(headers);
    const content: z.infer<typeof pass> = {
      origin,
      expires: Date.now() + PASS_MS,
      signInId,
      token: bearerToken(headers),
    };
    const ticket = randomBytes(24).toString('base64url');
    this.#tickets.set(ticket, { origin, path, pass: vault.seal(JSON.stringify(content)) });
    setTimeout(() => this.#tickets.delete(ticket), TICKET_MS).unref();
    return ticket;
  }

  redeem(ticket: string, origin: string): Ticket {
    const found = this.#tickets.get(ticket);
    this.#tickets.delete(ticket);
    return found?.origin === origin ? found : refuse();
  }

  /** Gives the function that names the holder as they are now, and refuses once the pass has ended. */
  async holderOf(sealed: string, origin: string): Promise<() => User> {
    const { auth, database } = this.services;
    const content = this.#open(sealed);
    if (content?.origin !== origin) refuse();
    const { expires, token, signInId = '' } = content;
    const script = token && (await auth.callerOf(new Headers({ authorization: `Bearer ${token}` })));
    return () => {
      if (Date.now() > expires) refuse();
      return script ? script.user() : (findSignedInUser(database, signInId) ?? refuse());
    };
  }

  #open(sealed: string): z.infer<typeof pass> | undefined {
    try {
      return pass.parse(JSON.parse(this.services.vault.open(sealed)));
    } catch {
      return undefined;
    }
  }
}
