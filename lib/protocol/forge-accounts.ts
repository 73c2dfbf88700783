import { z } from 'zod';
import { forgeKind } from './forge';
import { pastedSecret } from './pasted-secret';

const site = {
  kind: forgeKind,
  url: z.string().trim().min(1).max(2000).describe("The forge's web address, such as https://github.com"),
};
const secret = pastedSecret.regex(/^[!-~]+$/, 'Expected one word, with no space or line break').max(4096);

export const forgeAccount = z.object({
  id: z.string(),
  ...site,
  apiUrl: z.string(),
  login: z.string(),
  method: z.enum(['token', 'oauth']),
  lapsed: z.boolean().describe('The forge refused it when it was last used'),
  linkedAt: z.string(),
});
export type ForgeAccount = z.infer<typeof forgeAccount>;
export const forgeAccountList = z.object({ accounts: z.array(forgeAccount) });

export const newForgeAccount = z.object({ ...site, token: secret });

export const projectForgeAccount = z.object({
  account: forgeAccount.nullable().describe("With null, the project's credential serves"),
  linkable: z.boolean().describe('Whether the project is on a forge that Berth knows'),
});

export const forgeApplication = z.object({ id: z.string(), ...site, clientId: z.string() });
export type ForgeApplication = z.infer<typeof forgeApplication>;
export const forgeApplicationList = z.object({
  applications: z.array(forgeApplication),
  redirectUri: z.string(),
});

export const newForgeApplication = z.object({ ...site, clientId: secret, clientSecret: secret });
export type NewForgeApplication = z.infer<typeof newForgeApplication>;

export const authorizationStart = z.object({ applicationId: z.string() });
export const authorizationAddress = z.object({ url: z.string() });
export const authorizationEnd = z.object({ state: z.string().max(200), code: z.string().max(4096) });

export const repositorySearch = z.object({ search: z.string().trim().max(200).default('') });

export const ownRepository = z.object({
  path: z.string().describe('Such as `team/app`'),
  httpsUrl: z.string(),
  sshUrl: z.string().optional(),
  private: z.boolean(),
});
export type OwnRepository = z.infer<typeof ownRepository>;
export const ownRepositoryList = z.object({ repositories: z.array(ownRepository) });

export const newRepositoryKey = z.object({
  repository: z
    .string()
    .max(1000)
    .regex(/^(?!.*(^|\/)\.+(\/|$))[\w.-]+(\/[\w.-]+)+$/, 'Expected a path such as team/app'),
  publicKey: z.string().max(1000),
  write: z.boolean().describe('Lets people who have no linked account push with it'),
});

/** What Berth asks for through OAuth, and what a token needs. */
export const FORGE_SCOPES = {
  github: ['repo', 'workflow'],
  gitlab: ['api', 'write_repository'],
  gitea: ['read:user', 'write:repository', 'write:issue'],
};
