import pLimit from 'p-limit';
import { RateLimiterMemory } from 'rate-limiter-flexible';
import { Refusal } from '@/server/platform/refusal';

const FAILURES_A_MINUTE = 10;

/** Runs an attempt, which gives undefined when it fails, unless the account has failed too often. */
export type SignInLimit = <Result>(
  email: string,
  attempt: () => Promise<Result | undefined>,
) => Promise<Result | undefined>;

export function signInLimit(): SignInLimit {
  const failures = new RateLimiterMemory({ points: FAILURES_A_MINUTE, duration: 60 });
  const inTurn = pLimit(1);

  // One at a time: guesses sent together are all counted, and hashing never fills Node's thread pool.
  return (email, attempt) =>
    inTurn(async () => {
      const past = await failures.get(email);
      if (past?.remainingPoints === 0) {
        const seconds = Math.max(1, Math.ceil(past.msBeforeNext / 1000));
        const message = `Too many failed sign-ins for this account. Try again in ${seconds} s.`;
        throw new Refusal(429, 'too_many_sign_ins', message);
      }
      const result = await attempt();
      if (result === undefined) await failures.penalty(email);
      return result;
    });
}
