// Points Berth at a scripted provider, as an admin does who picks its preset and enters the server's address.
import type { ProviderName, ScriptedModel } from '@/e2e/model/scripted-model';
import type { NewEndpoint } from '@/lib/protocol/models';
import type { Endpoint } from '@/server/model/endpoint';
import { type EndpointModel, endpointModel } from '@/server/model/endpoint-model';
import { presetNamed } from '@/server/model/presets';

type Server = Pick<ScriptedModel, 'provider' | 'api' | 'url' | 'apiKey' | 'model' | 'region' | 'project'>;

/** One provider for each wire format. */
export const ONE_PER_FORMAT: ProviderName[] = [
  'anthropic',
  'openai',
  'openai-responses',
  'gemini',
  'bedrock',
  'vertex',
];

const presetFor = (provider: ProviderName): string | undefined =>
  presetNamed(provider.replace(/^older-|-(responses|messages)$/g, ''))?.id;

/** The body of `POST /model-endpoints`. */
export function settingsFor({ provider, api, url, apiKey, model, region, project }: Server): NewEndpoint {
  const name = `${provider} at ${new URL(url).port}`;
  return {
    name,
    provider: presetFor(provider),
    api,
    baseUrl: url,
    apiKey: apiKey || undefined,
    model,
    region,
    project,
  };
}

/** For a test without a server. It retries twice, at once. */
export function modelFor(server: Server, changes: Partial<Endpoint> = {}): EndpointModel {
  const { provider, api, url, apiKey, model, region, project } = server;
  const preset = presetNamed(presetFor(provider));
  return endpointModel({
    endpoint: { api, baseUrl: url, apiKey: apiKey || undefined, preset, region, project, ...changes },
    name: model,
    network: {},
    retryDelays: { passing: [1, 1], unreachable: [] },
  });
}
