import { z } from 'zod';
import { endpointChanges } from './models';
import { backendStatus } from './sandbox';

export const modelStatus = z.object({
  configured: z.boolean().describe('Whether there is an endpoint to call'),
  source: z.enum(['environment', 'stored', 'none']),
  baseUrl: z.string(),
  model: z.string(),
  contextTokens: z.number(),
});
export type ModelStatus = z.infer<typeof modelStatus>;

export const modelSettings = endpointChanges.pick({ apiKey: true, baseUrl: true, model: true });

export const installation = z.object({ version: z.string(), sandbox: backendStatus, model: modelStatus });
export type Installation = z.infer<typeof installation>;

export const health = z.object({ ok: z.boolean(), sandbox: z.string().describe("The back end's name") });
