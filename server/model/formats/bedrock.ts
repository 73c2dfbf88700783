import { AnthropicBedrock } from '@anthropic-ai/bedrock-sdk';
import { awsKeysIn } from '@/server/model/cloud-keys';
import { ModelError } from '@/server/model/model';
import { causesOf, type Connection, type Send } from './format';
import { cloudOptions, sender } from './messages';

export function connectBedrock(connection: Connection): Send {
  const { apiKey, region } = connection.endpoint;
  const keys = awsKeysIn(apiKey);
  const bearer = keys ? undefined : apiKey;
  const headers = {
    'anthropic-version': 'bedrock-2023-05-31',
    ...(bearer && { authorization: `Bearer ${bearer}` }),
  };
  // With a null key the package signs, and with no keys to sign with it takes the server's own credentials.
  const options = { ...cloudOptions(connection, headers), awsRegion: region, apiKey: bearer ?? null };
  const send = sender(
    keys ? new AnthropicBedrock({ ...options, ...keys }) : new AnthropicBedrock(options),
    connection,
  );
  return (attempt) =>
    send(attempt).catch((error: unknown) => {
      const lookUp = causesOf(error).find(({ name }) => name === 'CredentialsProviderError');
      if (!lookUp) throw error;
      const remedy = 'An admin can enter a key under Admin → Models, or give the server an AWS role.';
      throw new ModelError(
        'no_model_key',
        `The server has no AWS credentials (${lookUp.message}). ${remedy}`,
      );
    });
}
