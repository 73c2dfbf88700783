import { requireRoom } from '@/server/agent/configure';
import type { Model, ModelRequest } from '@/server/model/model';
import { BASIC_TOOLS } from './basics';
import { systemPrompt } from './system-prompt';
import { fitTools } from './window';

const REPOSITORY = {
  backend: 'docker',
  branch: 'berth/test',
  ref: 'main',
  names: ['README.md'],
  commits: [],
};

/**
 * The prompt and tools of a new session's main agent with this model, for trying it without a session.
 * Tools that only a session can make, such as Agent and WebFetch, are missing.
 */
export function sampleRequest(model: Model): Pick<ModelRequest, 'system' | 'tools'> {
  const fit = fitTools(BASIC_TOOLS, model.contextTokens);
  const opening = { system: systemPrompt(REPOSITORY, fit), tools: fit.tools };
  requireRoom(model, opening);
  return opening;
}
