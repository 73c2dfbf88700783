// Random sequences of all that people and agents do, with kills, checked against a model after every step.
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { startScriptedModel } from '@/e2e/model/scripted-model';
import { startBerth } from '@/e2e/support/berth';
import { damageIn } from './aftermath';
import { plan } from './plan';
import { sequences } from './promise/commands';
import { obedientModel, World } from './promise/world';

const LONGEST_SEQUENCE = 60;

test('in whatever order things happen, no work is lost, nothing leaves unlisted, and nothing runs for who may not', {
  timeout: 120_000 + plan.operations * 10_000,
}, async ({ annotate }) => {
  const model = await startScriptedModel();
  const berth = await startBerth({ model, backend: plan.backend });
  onTestFinished(async () => {
    await berth.dispose();
    await model.close();
  });
  model.otherwise(obedientModel);
  const done = { sequences: 0, operations: 0, kills: 0 };

  const holds = fc.asyncProperty(sequences(Math.min(LONGEST_SEQUENCE, plan.operations)), async (commands) => {
    const world = await World.open(berth, model);
    try {
      await fc.asyncModelRun(() => ({ model: world, real: world }), commands);
      await world.close();
    } catch (error) {
      throw new Error(`After these steps:\n${world.story.join('\n')}`, { cause: error });
    }
    done.operations += world.story.filter((line) => !line.startsWith(' ')).length;
    done.kills += world.kills;
  });
  // Kills do not land in the same place twice, so shrinking would mislead.
  const settings = { numRuns: 1, endOnFailure: true, unbiased: true };
  while (done.operations < plan.operations)
    await fc.assert(holds, { ...settings, seed: plan.seed * 10_000 + done.sequences++ });

  model.assertClean();
  expect(berth.output.split('\n').filter((line) => line.startsWith('{"level":50'))).toEqual([]);
  await berth.stop();
  expect(damageIn(berth.dataDir)).toEqual([]);
  await annotate(JSON.stringify(done));
});
