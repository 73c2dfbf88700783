// The forms that an endpoint's one key can have at a cloud.
import { parse } from 'jsonc-parser';
import { z } from 'zod';

interface AwsKeys {
  awsAccessKey: string;
  awsSecretKey: string;
  awsSessionToken?: string;
}

/** `ID:SECRET` or `ID:SECRET:SESSION_TOKEN`. A Bedrock API key has no colon. */
export function awsKeysIn(key = ''): AwsKeys | undefined {
  const [awsAccessKey, awsSecretKey, awsSessionToken] = key.split(':');
  return awsAccessKey && awsSecretKey ? { awsAccessKey, awsSecretKey, awsSessionToken } : undefined;
}

const serviceAccount = z.object({
  client_email: z.string(),
  private_key: z.string(),
  private_key_id: z.string().optional(),
});

export function serviceAccountIn(key = ''): z.infer<typeof serviceAccount> | undefined {
  return serviceAccount.safeParse(parse(key)).data;
}

/** The key, and each part of it that is a secret by itself. */
export function secretsIn(key: string): string[] {
  const { awsSecretKey, awsSessionToken } = awsKeysIn(key) ?? {};
  const account = serviceAccountIn(key);
  const parts = account ? [account.private_key] : [awsSecretKey, awsSessionToken];
  return [key, ...parts.filter((part) => part !== undefined)];
}
