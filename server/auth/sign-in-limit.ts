import { createHmac } from 'node:crypto';
import { parse, serialize } from 'hono/utils/cookie';
import { RateLimiterMemory } from 'rate-limiter-flexible';
import { Refusal } from '@/server/platform/refusal';
import { sameSecret } from './random-secrets';

// Failures are counted for a minute.
const BY_ONE_CLIENT_ON_ONE_ACCOUNT = 10;
/** Past this many by a client or on an account, a client gets one try at an account. */
const SUSPICIOUS = 20;
/** Past this many on an account, only those who have known its password get a try. */
const BESIEGED = 100;
const MAX_WAITING_OF_ONE_CLIENT = 100;

/** Who tries a password: anybody at an address, or somebody who has shown before that the account is theirs. */
export type Client = { address: string } | { proof: 'known browser' | 'sign-in' | 'new password' };

/** Runs an attempt, which gives undefined when it fails, unless there have been too many failures. */
export type SignInLimit = <Result>(
  email: string,
  client: Client,
  attempt: () => Promise<Result | undefined>,
) => Promise<Result | undefined>;

function tooMany(what: string, waitMs: number): Refusal {
  const seconds = Math.max(1, Math.ceil(waitMs / 1000));
  return new Refusal(429, 'too_many_sign_ins', `Too many ${what}. Try again in ${seconds} s.`);
}

/**
 * One attempt runs at a time, so that guesses sent together are all counted and hashing never fills Node's thread
 * pool. Clients take turns. A client's newest attempt goes first, since many people may share its address.
 */
class Turns {
  readonly #waiting = new Map<string, { run(): Promise<void>; refuse(): void }[]>();

  take<Result>(client: string, work: () => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      const isServing = this.#waiting.size > 0;
      const own = this.#waiting.get(client) ?? [];
      own.push({
        run: () => work().then(resolve, reject),
        refuse: () => reject(tooMany('sign-ins at once from your address', 10_000)),
      });
      if (own.length > MAX_WAITING_OF_ONE_CLIENT) own.shift()?.refuse();
      this.#waiting.set(client, own);
      if (!isServing) void this.#serve();
    });
  }

  async #serve(): Promise<void> {
    // A map's iterator also visits what is added on the way.
    for (const [client, own] of this.#waiting) {
      await own.pop()?.run();
      this.#waiting.delete(client);
      if (own.length > 0) this.#waiting.set(client, own);
    }
  }
}

export function signInLimit(): SignInLimit {
  const failures = new RateLimiterMemory({ points: BESIEGED, duration: 60 });
  const turns = new Turns();

  async function failuresOf(key: string): Promise<{ count: number; waitMs: number }> {
    const past = await failures.get(key);
    return { count: past?.consumedPoints ?? 0, waitMs: past?.msBeforeNext ?? 0 };
  }

  return (email, client, attempt) => {
    const isStranger = 'address' in client;
    const name = isStranger ? client.address : `${client.proof} of ${email}`;
    const keys = [`${name} on ${email}`, `by ${name}`, `on ${email}`] as const;
    return turns.take(name, async () => {
      const [own, byClient, onAccount] = await Promise.all([
        failuresOf(keys[0]),
        failuresOf(keys[1]),
        failuresOf(keys[2]),
      ]);
      // A client is never refused for other accounts alone: behind a proxy, that would shut everybody out.
      const isSuspicious = isStranger && Math.max(byClient.count, onAccount.count) >= SUSPICIOUS;
      if (own.count >= (isSuspicious ? 1 : BY_ONE_CLIENT_ON_ONE_ACCOUNT))
        throw tooMany('failed sign-ins for this account from here', own.waitMs);
      if (isStranger && onAccount.count >= BESIEGED)
        throw tooMany('failed sign-ins for this account from new browsers', onAccount.waitMs);
      const result = await attempt();
      if (result === undefined) await Promise.all(keys.map((key) => failures.penalty(key)));
      return result;
    });
  };
}

const LASTS_SECONDS = 365 * 24 * 60 * 60;

/** A cookie that opens nothing. It shows that a browser has signed in to an account, so strangers' failures spare it. */
export class KnownBrowsers {
  readonly #name: string;

  constructor(
    private readonly key: string,
    cookiePrefix: string,
  ) {
    this.#name = `${cookiePrefix}.known`;
  }

  /** A `Set-Cookie` value. */
  mark(email: string): string {
    return serialize(this.#name, this.#proofOf(email), {
      path: '/',
      maxAge: LASTS_SECONDS,
      httpOnly: true,
      sameSite: 'Lax',
      secure: this.#name.startsWith('__Host-'),
    });
  }

  has(headers: Headers, email: string): boolean {
    const given = parse(headers.get('cookie') ?? '', this.#name)[this.#name];
    return sameSecret(given ?? '', this.#proofOf(email));
  }

  #proofOf(email: string): string {
    return createHmac('sha256', this.key).update(email).digest('base64url');
  }
}
