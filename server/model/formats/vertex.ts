import { AnthropicVertex } from '@anthropic-ai/vertex-sdk';
import { GoogleAuth, JWT, OAuth2Client } from 'google-auth-library';
import { messageOf } from '@/lib/protocol/errors';
import { serviceAccountIn } from '@/server/model/cloud-keys';
import { ModelError } from '@/server/model/model';
import { orAbort } from '@/server/platform/abort';
import type { Connection, Send } from './format';
import { cloudOptions, sender } from './messages';

const SCOPE = 'https://www.googleapis.com/auth/cloud-platform';

export function connectVertex(connection: Connection): Send {
  const { apiKey, region, project } = connection.endpoint;
  let send: Send | undefined;

  async function signIn(): Promise<Send> {
    const authClient =
      apiKey === undefined ? await new GoogleAuth({ scopes: SCOPE }).getClient() : clientFor(apiKey);
    await authClient.getRequestHeaders();
    const options = cloudOptions(connection, { 'anthropic-version': 'vertex-2023-10-16' });
    return sender(new AnthropicVertex({ ...options, region, projectId: project, authClient }), connection);
  }

  return async (attempt) => {
    send ??= await orAbort(signIn().catch(unusable), attempt.signal);
    return send(attempt);
  };
}

function unusable(error: unknown): never {
  const remedy = "An admin can enter a service account's key under Admin → Models.";
  throw new ModelError(
    'no_model_key',
    `Berth has no usable Google credentials (${messageOf(error)}). ${remedy}`,
  );
}

/** A service account signs its own tokens, so nothing goes to an address that its file names. */
function clientFor(key: string): OAuth2Client {
  const account = serviceAccountIn(key);
  if (!account) return new OAuth2Client({ credentials: { access_token: key } });
  const client = new JWT({
    email: account.client_email,
    key: account.private_key,
    keyId: account.private_key_id,
    scopes: SCOPE,
  });
  client.useJWTAccessWithScope = true;
  return client;
}
