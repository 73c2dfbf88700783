import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { replay, say, startScriptedModel } from '@/e2e/model/scripted-model';
import { endpointModel } from '@/server/model/endpoint-model';
import { modelSearch } from './model-search';

const samples = process.env.BERTH_SAMPLES_DIR;

async function searchWith(stream, ...later) {
  const scripted = await startScriptedModel();
  onTestFinished(() => scripted.close());
  scripted.script([replay(join(samples, 'streams', stream)), ...later]);
  const endpoint = { api: 'anthropic', baseUrl: scripted.url, apiKey: scripted.apiKey };
  const model = endpointModel({ endpoint, name: 'claude-haiku-5-5', contextTokens: 200_000, network: {} });
  const costs = [];
  const search = modelSearch({ model: () => model, record: ({ usage }) => costs.push(usage.costUsd) });
  const found = await search({ text: 'weather', allowed: [], blocked: [] }, new AbortController().signal);
  scripted.assertClean();
  return { ...found, costs };
}

test.skipIf(!samples)('a recorded search gives its results, its citations and its price', async () => {
  const { results, summary, costs } = await searchWith('09-web-search-citations.sse');
  expect(results[0]).toMatchObject({ url: expect.stringMatching(/^https:/), snippet: expect.any(String) });
  expect(summary).toContain('San Francisco');
  expect(costs).toEqual([expect.closeTo((10_423 * 0.1 + 341 * 0.5) / 1e6 + 0.01, 6)]);
});

test.skipIf(!samples)('a recorded pause is sent back in a form that the API takes', async () => {
  const { results, summary, costs } = await searchWith('14-pause-turn.sse', say('That is all.'));
  expect(results.length).toBeGreaterThan(0);
  expect(summary).toContain('That is all.');
  expect(costs).toHaveLength(2);
});
