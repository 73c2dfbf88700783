import { createHmac } from 'node:crypto';
import { parse, serialize } from 'hono/utils/cookie';
import { sameSecret } from './random-secrets';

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
