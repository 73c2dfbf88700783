import { afterAll, afterEach, beforeAll } from 'vitest';
import { type ScriptedModel, startScriptedModel } from '@/e2e/model/scripted-model';
import type { ApiClient } from './api-client';
import { Berth, type BerthOptions, buildServer } from './berth';
import { freePort } from './listen';

type Shared = { model: ScriptedModel; berth: Berth; api: ApiClient };

/**
 * A server and its model for all of a file's tests; call it at the top. The server runs from the first `beforeAll` on.
 * A test fails if the model refused a request of it, or had no step for one.
 */
export async function sharedBerth(options: Omit<BerthOptions, 'model'> = {}): Promise<Shared> {
  await buildServer();
  const model = await startScriptedModel();
  const berth = new Berth(await freePort(), { ...options, model });
  beforeAll(() => berth.restart());
  afterEach(() => model.assertClean());
  afterAll(() => berth.dispose().finally(() => model.close()));
  return { model, berth, api: berth.api };
}
