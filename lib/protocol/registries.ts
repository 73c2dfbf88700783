// A project's logins for private image registries.
import { z } from 'zod';

export const registryLoginDraft = z.strictObject({
  username: z
    .string()
    .trim()
    .min(1)
    .max(255)
    .regex(/^[^:\p{Cc}]*$/u, 'It cannot hold a colon'),
  password: z.string().trim().min(1).max(16_384).describe('Or an access token. It is never shown again'),
});
export type RegistryLoginDraft = z.infer<typeof registryLoginDraft>;

export const registryLogin = z.object({
  registry: z.string().describe('Its host, with the port if it has one. Docker Hub is `docker.io`'),
  username: z.string(),
  savedAt: z.string(),
  fault: z.string().optional().describe('Why it cannot be used'),
});
export type RegistryLogin = z.infer<typeof registryLogin>;

export const registryLoginList = z.object({ logins: z.array(registryLogin) });
