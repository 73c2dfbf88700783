import { z } from 'zod';
import { pastedSecret } from './pasted-secret';

const domain = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^@?([a-z\d-]+\.)+[a-z\d-]+$/, {
    error: ({ input }) => `"${input}" is not a domain such as example.com`,
  })
  .overwrite((text) => text.replace(/^@/, ''));

export const oidcProvider = z.object({
  name: z.string().trim().min(1).max(40).describe('What the sign-in button calls the provider'),
  issuer: z.string().trim().min(1).max(2000),
  clientId: z.string().trim().min(1).max(1000),
  domains: z
    .array(domain)
    .max(100)
    .default([])
    .describe('People with an email here get an account uninvited'),
  trustEmails: z.boolean().default(false).describe('For a provider that sends no `email_verified` claim'),
});
export type OidcProvider = z.infer<typeof oidcProvider>;

export const oidcChange = oidcProvider.extend({
  clientSecret: pastedSecret.min(1).max(4000).optional().describe('Left out, the stored one stays'),
});
export type OidcChange = z.infer<typeof oidcChange>;

export const oidcSettings = z.object({ redirectUri: z.string(), provider: oidcProvider.nullable() });
export type OidcSettings = z.infer<typeof oidcSettings>;

export const signInOptions = z.object({ oidc: oidcProvider.pick({ name: true }).nullable() });
export const oidcStart = z.object({ next: z.string().max(2000).default('/').describe('The page to end on') });
export const oidcRedirect = z.object({ url: z.string() });

/** A failed sign-in returns to `/sign-in?error=CODE`. Only a code travels, so no link can put words on that page. */
export const oidcFailure = z.enum([
  'not_invited',
  'disabled',
  'no_email',
  'unverified_email',
  'outside_organisation',
  'other_identity',
  'denied',
  'expired',
  'client_refused',
  'failed',
]);
export type OidcFailure = z.infer<typeof oidcFailure>;

export const OIDC_FAILURES: Record<OidcFailure, string> = {
  not_invited: 'There is no account for your email here. Ask an admin to invite you.',
  disabled: 'This account is disabled. An admin can enable it again.',
  no_email: 'The provider sent no email address. An admin must allow Berth its "email" scope.',
  unverified_email:
    'The provider does not say that your email address is verified. Verify it there, or tell an admin.',
  outside_organisation:
    'This Google account is not one that your organisation manages. Choose your work account, or ask an admin for a password link.',
  other_identity:
    'The account with your email belongs to another identity at the provider. An admin can release it by making you a new link.',
  denied: 'The sign-in was cancelled or refused at the provider.',
  expired: 'The sign-in took too long, or began in another browser. Try again.',
  client_refused: "The provider would not complete the sign-in. An admin should check Berth's client secret.",
  failed: "The provider's answer could not be used. The server's log has the cause.",
};
