// What an admin can choose from: a provider's models, and the local servers on this machine.
import type { LocalServer, OfferedModels } from '@/lib/protocol/models';
import { Refusal } from '@/server/platform/refusal';
import { headline, listedClaudes, listedPrice, listedWindow } from './catalogue';
import { dispatcherFor, type Network } from './dispatcher';
import { type Endpoint, endpointAt, isCloud } from './endpoint';
import { faultOf } from './faults';
import { HOME_OF } from './presets';
import { type ListedModel, listModels, localServerAt } from './survey';

const LOCAL_ANSWER_MS = 2000;

export async function offeredModels(
  endpoint: Endpoint,
  network: Network,
  signal: AbortSignal,
): Promise<OfferedModels> {
  const { api, baseUrl, preset } = endpoint;
  const described = ({ id, stated }: ListedModel): OfferedModels['models'][number] => ({
    id,
    contextTokens: stated.contextTokens ?? listedWindow(id, preset),
    price: headline(listedPrice(id, preset)),
  });
  if (isCloud(api))
    return {
      source: 'catalogue',
      models: listedClaudes(HOME_OF[api]).map((id) => described({ id, stated: {} })),
    };

  const dispatcher = dispatcherFor(baseUrl, network);
  try {
    const models: OfferedModels['models'] = [];
    for (const listed of await listModels({ endpoint, dispatcher, signal })) {
      models.push(described(listed));
      // A gateway lists hundreds, and each takes the catalogue a millisecond or more.
      await new Promise(setImmediate);
    }
    return {
      source: 'endpoint',
      models: models.sort((a, b) => a.id.localeCompare(b.id, 'en', { numeric: true })),
    };
  } catch (error) {
    const fault = faultOf(error, { endpoint, begun: false });
    if (!fault) throw error;
    const remedy = fault.retry === 'passing' ? 'Try again.' : fault.remedy;
    throw new Refusal(502, fault.code, [fault.cause, remedy].filter(Boolean).join(' '));
  } finally {
    void dispatcher.destroy();
  }
}

/** Ollama or llama.cpp, on these ports of the server's own loopback. */
export async function localServers(ports: number[]): Promise<LocalServer[]> {
  const found = ports.map(async (port): Promise<LocalServer[]> => {
    const baseUrl = `http://127.0.0.1:${port}/v1`;
    const site = {
      endpoint: endpointAt(baseUrl, undefined, { api: 'openai-chat' }),
      dispatcher: dispatcherFor(baseUrl, {}),
      signal: AbortSignal.timeout(LOCAL_ANSWER_MS),
    };
    const server = await localServerAt(site);
    const models = server ? await listModels(site).catch(() => []) : [];
    void site.dispatcher.destroy();
    return server
      ? [{ provider: server.id, name: server.name, baseUrl, models: models.map(({ id }) => id) }]
      : [];
  });
  return (await Promise.all(found)).flat();
}
