import { z } from 'zod';

export const installationRole = z.enum(['admin', 'member']);
export type InstallationRole = z.infer<typeof installationRole>;

export const user = z.object({ id: z.string(), name: z.string(), email: z.string(), role: installationRole });
export type User = z.infer<typeof user>;

/** A person as others see them beside what they did. */
export const author = z.object({ id: z.string(), name: z.string() });
export type Author = z.infer<typeof author>;

/** Events store a person, and must not take their email or role along. */
export const authorOf = ({ id, name }: Author): Author => ({ id, name });

const name = z.string().trim().min(1).max(100);
const email = z.string().trim().toLowerCase().max(254).pipe(z.email());
export const password = z.string().min(10, 'A password needs at least 10 characters').max(128);

export const setupStatus = z.object({ needed: z.boolean() });
export const firstAdmin = z.object({ token: z.string(), name, email, password });
export const signIn = z.object({ email, password: z.string().max(128) });
export const newUser = z.object({ email, name, role: installationRole });
export const userChanges = z.object({ name, email, role: installationRole, disabled: z.boolean() }).partial();
export type UserChanges = z.infer<typeof userChanges>;
/** Not the email: by that, single sign-on finds a person's account. */
export const ownChanges = z.strictObject({ name });

/** A user as admins see them. */
export const account = user.extend({
  disabled: z.boolean(),
  builtIn: z.boolean().describe('The user that BERTH_ADMIN_TOKEN acts as, which cannot be changed'),
  signsInWith: z.array(z.enum(['password', 'oidc'])),
  linkExpiresAt: z.string().nullable().describe('Of an invitation or reset that has not been used'),
});
export type Account = z.infer<typeof account>;
export const accountList = z.object({ users: z.array(account) });

export const passwordChange = z.object({ current: z.string().max(128), password });
export type PasswordChange = z.infer<typeof passwordChange>;

export const passwordLink = z.object({ url: z.string(), expiresAt: z.string() });
export type PasswordLink = z.infer<typeof passwordLink>;
export const linkToken = z.object({ token: z.string().describe("What follows the link's `#`") });
export const chosenPassword = linkToken.extend({ password });

export const TOKEN_DAYS = 90;
export const newApiToken = z.object({
  name,
  expiresAt: z.iso
    .datetime({ offset: true, error: 'Write a time such as 2030-01-31T09:00:00Z' })
    .nullish()
    .describe(`By default in ${TOKEN_DAYS} days. With null, the token works until it is revoked`),
});
export type NewApiToken = z.infer<typeof newApiToken>;
export const createdApiToken = z.object({
  id: z.string(),
  token: z.string(),
  expiresAt: z.string().nullable(),
});
export type CreatedApiToken = z.infer<typeof createdApiToken>;
export const apiToken = z.object({
  id: z.string(),
  name: z.string(),
  createdAt: z.string(),
  lastUsedAt: z.string().nullable(),
  expiresAt: z.string().nullable(),
});
export type ApiToken = z.infer<typeof apiToken>;
export const apiTokenList = z.object({ tokens: z.array(apiToken) });
