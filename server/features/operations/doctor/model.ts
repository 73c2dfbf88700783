import type { EndpointModel } from '@/server/model/endpoint-model';
import { tryModel } from '@/server/model/trial';
import { sampleRequest } from '@/server/session/sample-request';
import type { Verdict } from './finding';

export async function checkModel(model: EndpointModel, signal: AbortSignal): Promise<Verdict> {
  const { problem, warnings, window, readsImages, ms } = await tryModel(model, sampleRequest, signal);
  if (problem) throw new Error(problem);
  const where = `${model.name} at ${model.endpoint}`;
  if (warnings.length > 0) return { warning: `${where} works. ${warnings.join(' ')}` };
  const takes = `${window.tokens.toLocaleString('en')} tokens and ${readsImages ? '' : 'no '}images`;
  return `${where} called a tool and read its result, in ${(ms / 1000).toFixed(1)} s. It takes ${takes}.`;
}
