import { z } from 'zod';
import { pastedSecret } from './pasted-secret';

export const forgeKind = z.enum(['github', 'gitlab', 'gitea']);
export type ForgeKind = z.infer<typeof forgeKind>;

export const FORGES: Record<ForgeKind, { name: string; request: string; sign: string }> = {
  github: { name: 'GitHub', request: 'pull request', sign: '#' },
  gitlab: { name: 'GitLab', request: 'merge request', sign: '!' },
  gitea: { name: 'Gitea', request: 'pull request', sign: '#' },
};

export const forgeSettings = z.object({
  kind: forgeKind.nullable().describe('Null until it is chosen or detected. `gitea` is Forgejo too'),
  apiUrl: z.string().nullable(),
  token: z.enum(['own', 'git', 'none']).describe("`git`: the token of the project's git URL is used"),
});
export type ForgeSettings = z.infer<typeof forgeSettings>;

export const forgeChanges = z.object({
  kind: forgeKind,
  apiUrl: z.string().trim().max(2000).optional().describe("By default the usual one on the remote's host"),
  token: pastedSecret
    .regex(/^[!-~]{1,8192}$/, 'A token is one word of ASCII')
    .optional()
    .describe('Left out, the stored one stays for as long as the address does'),
});
export type ForgeChanges = z.infer<typeof forgeChanges>;

export const pullRequest = z.object({ number: z.number().int(), url: z.url({ protocol: /^https?$/ }) });
export type PullRequest = z.infer<typeof pullRequest>;
