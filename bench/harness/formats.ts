// The step's turnaround on each wire format, against Anthropic's in the same run.
import { type Figures, ms, percentile } from '@/bench/measure';
import { CLOUD, type Provider, type ProviderName, PROVIDERS } from '@/e2e/model/providers';
import { type Berth, startBerth } from '@/e2e/support/berth';
import { ONE_PER_FORMAT, settingsFor } from '@/e2e/support/providers';
import { modelEndpoint } from '@/lib/protocol/models';
import { CALLS, createShop, runBerth } from './berth-run';
import { checkResults } from './requests';
import { type Conversation, startTimedModel, type TimedModel, turnaroundsOf } from './timed-model';
import { STEPS } from './workload';

const ROUNDS = 7;

interface Contestant {
  name: ProviderName;
  model: TimedModel;
  endpointId: string;
  turnarounds: number[][];
}

async function enter({ api }: Berth, name: ProviderName): Promise<Contestant> {
  const { wire, model: served } = PROVIDERS[name];
  const model = await startTimedModel(name);
  const region = wire.api === 'bedrock' || wire.api === 'vertex' ? CLOUD.region[wire.api] : undefined;
  const server = { provider: name, api: wire.api, url: model.url, apiKey: 'dummy-key', model: served };
  const settings = settingsFor({ ...server, region, project: CLOUD.project });
  const { id } = await api.json(modelEndpoint, 'POST', '/model-endpoints', settings);
  return { name, model, endpointId: id, turnarounds: [] };
}

/** Throws unless the provider would take the last request, and it holds every step's result. */
function check(name: ProviderName, { steps }: Conversation): void {
  const { wire, model }: Provider = PROVIDERS[name];
  const body = wire.read(JSON.parse(String(steps.at(-1)?.body)), { model, knowsSignature: () => true });
  if ('invariant' in body) throw new Error(`${name} would refuse the last request: ${body.message}`);
  checkResults(name, Buffer.from(JSON.stringify(body)), STEPS);
}

export async function formatsBench(): Promise<Figures> {
  const berth = await startBerth();
  const all: Contestant[] = [];
  try {
    const projectId = await createShop(berth);
    for (const name of ONE_PER_FORMAT) all.push(await enter(berth, name));
    // The first round is not counted: it loads each format's package.
    for (let round = 0; round <= ROUNDS; round++) {
      for (const { name, model, endpointId, turnarounds } of all) {
        const script = { marker: `[run ${round}]`, calls: CALLS };
        const { conversation } = await runBerth(berth, projectId, model, script, endpointId);
        check(name, conversation);
        if (round > 0) turnarounds.push(turnaroundsOf(conversation));
      }
    }
    const figure = (contestant: Contestant | undefined, rank: number): number =>
      percentile(contestant?.turnarounds.map((times) => percentile(times, rank)) ?? [], 50);
    const against = (contestant: Contestant, rank: number): string =>
      `${(figure(contestant, rank) / figure(all[0], rank)).toFixed(2)} × (${ms(figure(contestant, rank))})`;
    return Object.fromEntries(
      all.map((each) => [
        PROVIDERS[each.name].wire.api,
        `median ${against(each, 50)}, p95 ${against(each, 95)}`,
      ]),
    );
  } finally {
    await berth.dispose();
    for (const { model } of all) model.close();
  }
}
