import type { OidcFailure, OidcProvider } from '@/lib/protocol/oidc';
import { BUILT_IN_ADMIN } from '@/server/auth/api-tokens';
import type { Database } from '@/server/db/database';
import { hasOidcIdentity } from '@/server/db/sign-ins';
import { isDisabled } from '@/server/db/users';

const GOOGLE = 'https://accounts.google.com';
const GOOGLES_OWN_DOMAINS = ['gmail.com', 'googlemail.com'];

/** Someone whom the provider vouches for. */
export interface Identity {
  /** `sign-in`: their identity is known. `link-account`: only their email is. `create-user`: neither. */
  action: 'sign-in' | 'link-account' | 'create-user';
  userId?: string;
  email: string;
  /** The `email_verified` claim. */
  verified: unknown;
  /** The `hd` claim, with which Google names the organisation that manages the account. */
  organisation?: unknown;
}

/** Why they may not come in, if they may not. */
export function objectionTo(
  database: Database,
  { issuer, domains, trustEmails }: OidcProvider,
  { action, userId = '', email, verified, organisation }: Identity,
): OidcFailure | undefined {
  const domain = email.slice(email.indexOf('@') + 1);
  // An email decides whose account this is only the first time; from then on the provider's own id does.
  if (action !== 'sign-in') {
    // Some providers send the claim as a string.
    const proven = verified === true || verified === 'true' || (verified === undefined && trustEmails);
    if (!proven) return 'unverified_email';
    if (email === BUILT_IN_ADMIN.email) return 'not_invited';
    // A personal Google account can be made with any address, and stays verified after its holder has lost that.
    if (issuer === GOOGLE && !organisation && !GOOGLES_OWN_DOMAINS.includes(domain))
      return 'outside_organisation';
  }
  if (action === 'create-user') {
    if (!domains.includes(domain)) return 'not_invited';
    return !organisation || domains.some((allowed) => allowed === organisation)
      ? undefined
      : 'outside_organisation';
  }
  if (isDisabled(database, userId)) return 'disabled';
  // An address that was given to someone new must not open its last holder's account.
  if (action === 'link-account' && hasOidcIdentity(database, userId)) return 'other_identity';
  return undefined;
}
