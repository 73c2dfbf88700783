import { afterAll, beforeAll, describe, test } from 'vitest';
import { z } from 'zod';
import { type ScriptedModel, startScriptedModel } from '@/e2e/model/scripted-model';
import { type Berth, startBerth } from '@/e2e/support/berth';
import { BACKENDS } from '@/e2e/support/sandboxes';
import { loadCases, playCase } from '@/e2e/support/tool-case';

const cases = [...loadCases('tools.json'), ...loadCases('tools-more.json')];

describe.each(BACKENDS)('on %s', (backend) => {
  let model: ScriptedModel;
  let berth: Berth;
  let projectId: string;

  beforeAll(async () => {
    model = await startScriptedModel();
    berth = await startBerth({ backend, model });
    projectId = (await berth.api.json(z.object({ id: z.string() }), 'POST', '/projects', { name: 'cases' }))
      .id;
  }, 15 * 60_000);

  afterAll(async () => {
    await berth?.dispose();
    await model.close();
    model.assertClean();
  });

  for (const toolCase of cases) {
    test.concurrent(
      `${toolCase.id}: ${toolCase.why}`,
      () => playCase(toolCase, berth.api, model, projectId),
      120_000,
    );
  }
});
