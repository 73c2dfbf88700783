import { z } from 'zod';
import { pastedSecret } from './pasted-secret';

/** The endpoint that every installation has. What an admin has not set in it follows the environment. */
export const BUILT_IN_ENDPOINT = 'built-in';

const modelName = z.string().trim().min(1).max(200);
const rate = z.number().min(0).max(100_000);

export const modelPrice = z
  .strictObject({
    model: modelName,
    input: rate,
    output: rate,
    cacheRead: rate.optional().describe('By default the input rate'),
    cacheWrite: rate.optional().describe('By default 1.25 times the input rate'),
  })
  .describe('US dollars per million tokens');
export type ModelPrice = z.infer<typeof modelPrice>;

export const MODEL_APIS = [
  'anthropic',
  'openai-chat',
  'openai-responses',
  'gemini',
  'bedrock',
  'vertex',
] as const;
export const modelApi = z.enum(MODEL_APIS);
export type ModelApi = z.infer<typeof modelApi>;

const windowSize = z.number().int().min(1000).max(10_000_000);

/** What one model takes at one address. */
export const modelProfile = z.strictObject({
  contextTokens: z.number().int().min(1).max(10_000_000).describe("The model's whole window at this address"),
  maxOutputTokens: z.number().int().min(256).max(1_000_000),
  tools: z.boolean().describe('False where the endpoint says that it would ignore them'),
  images: z.boolean(),
  thinking: z.enum(['adaptive', 'budget', 'none']).describe('How thinking is asked for'),
  thinkingBack: z
    .enum(['never', 'bound', 'kept', 'required'])
    .describe(
      'Thinking goes back: never; until the history is edited; always; always, and with every tool call',
    ),
  caching: z.boolean().describe('It takes cache marks'),
  eagerInput: z.boolean().describe("It can be asked to stream a call's input as it is written"),
  streamUsage: z.boolean().describe('It takes `stream_options`'),
  outputField: z.enum(['max_tokens', 'max_completion_tokens']),
  schemas: z.enum(['full', 'plain']).describe('A plain schema has no patterns, formats or bounds'),
  callIds: z.enum(['any', 'short']).describe('A short id is nine letters or digits'),
  afterResults: z
    .enum(['together', 'apart', 'bridged'])
    .describe(
      "Text after tool results is in their message, in the next, or after a word from the model's side",
    ),
  truncates: z.boolean().describe('It cuts a prompt that is too long, and says nothing'),
  parallel: z.boolean().describe('A chore beside the agent neither holds it up nor costs it its cache'),
  sampling: z
    .object({ temperature: z.number().min(0).max(2), topP: z.number().min(0).max(1) })
    .optional()
    .describe("Sent in every format but Messages. By default the endpoint's own"),
  answersAs: modelName.optional().describe('The model that answers to this name, if it is another'),
});
export type ModelProfile = z.infer<typeof modelProfile>;

export const windowSource = z.enum(['admin', 'endpoint', 'catalogue', 'assumed']);

export const profileReport = z.object({
  model: z.string(),
  profile: z.object(modelProfile.shape),
  window: z.object({ tokens: z.number().describe('What Berth keeps requests under'), source: windowSource }),
  price: z
    .object({ input: z.number(), output: z.number() })
    .optional()
    .describe('Dollars per million tokens'),
});
export type ProfileReport = z.infer<typeof profileReport>;

const cloudName = z
  .string()
  .trim()
  .regex(/^[a-z\d][a-z\d.:-]{0,99}$/, 'Use lower-case letters, digits and hyphens');

export const newEndpoint = z.strictObject({
  name: z.string().trim().min(1).max(60),
  provider: z
    .string()
    .max(40)
    .nullable()
    .optional()
    .describe("A preset's id; by default it follows from the address"),
  api: modelApi.optional().describe("By default the preset's, or `anthropic`"),
  baseUrl: z
    .url({ protocol: /^https?$/ })
    .max(2000)
    .optional()
    .describe("By default the preset's, or the region's"),
  region: cloudName.optional().describe('For `bedrock` and `vertex`'),
  project: cloudName.optional().describe("For `vertex`: the Google Cloud project's id"),
  apiKey: pastedSecret
    .min(1)
    .max(4096)
    .optional()
    .describe('Left out, the key stays unless the base URL changes'),
  model: modelName,
  smallModel: modelName.nullable().optional().describe('For chores; without one they use the main model'),
  contextTokens: windowSize.nullable().optional(),
  prices: z.array(modelPrice).max(20).optional().describe("In place of Berth's own, by the model's name"),
  profiles: z
    .array(z.strictObject({ model: modelName, profile: modelProfile.partial().nullable() }))
    .max(20)
    .optional()
    .describe("Changes to its models' profiles. Null forgets all that was learnt or set"),
});
export type NewEndpoint = z.infer<typeof newEndpoint>;

export const endpointChanges = newEndpoint.partial();
export type EndpointChanges = z.infer<typeof endpointChanges>;

export const endpointTrial = endpointChanges.extend({
  id: z.string().optional().describe('The stored endpoint that gives what is left out'),
});
export type EndpointTrial = z.infer<typeof endpointTrial>;

export const trialResult = profileReport.extend({
  ms: z.number(),
  problem: z.string().optional().describe('Why an agent cannot work with it'),
  warnings: z.array(z.string()),
  callsTools: z.boolean(),
  readsImages: z.boolean().optional().describe('Left out if the test ended before the image'),
});
export type TrialResult = z.infer<typeof trialResult>;
export const trialResults = z.object({ results: z.array(trialResult) });
export type TrialResults = z.infer<typeof trialResults>;

export const offeredModels = z.object({
  source: z
    .enum(['endpoint', 'catalogue'])
    .describe('The clouds list no models at the address that has the key'),
  models: z.array(
    z.object({ id: z.string(), contextTokens: z.number().optional(), price: profileReport.shape.price }),
  ),
});
export type OfferedModels = z.infer<typeof offeredModels>;

export const providerPreset = z.object({
  id: z.string(),
  name: z.string(),
  api: modelApi,
  baseUrl: z.string().optional().describe('Left out where each customer has an own, or the region gives it'),
  example: z.string().optional().describe('Of a base URL, where there is no default'),
  key: z.enum(['required', 'optional']),
  keyHint: z.string().optional(),
  asks: z.array(z.enum(['region', 'project'])),
  region: z.string().optional().describe('A default'),
  model: z.string().optional(),
  smallModel: z.string().optional(),
});
export type ProviderPreset = z.infer<typeof providerPreset>;
export const providerPresetList = z.object({ providers: z.array(providerPreset) });

export const localServer = z.object({
  provider: z.string(),
  name: z.string(),
  baseUrl: z.string(),
  models: z.array(z.string()),
});
export type LocalServer = z.infer<typeof localServer>;
export const localServerList = z.object({ servers: z.array(localServer) });

/** An endpoint as the members of a project see it. */
export const endpointSummary = z.object({
  id: z.string(),
  name: z.string(),
  model: z.string(),
  smallModel: z.string(),
  ready: z.boolean().describe('False while it lacks a key that it needs'),
});
export type EndpointSummary = z.infer<typeof endpointSummary>;

export const modelEndpoint = endpointSummary.extend({
  provider: z.string().optional().describe("Its preset's id"),
  api: modelApi,
  baseUrl: z.string(),
  region: z.string().optional(),
  project: z.string().optional(),
  profiles: z.array(profileReport),
  isDefault: z.boolean(),
  stored: z.boolean().describe('False for the built-in endpoint until an admin changes it'),
  key: z.enum(['stored', 'environment', 'none']),
  contextTokens: z.number().nullable().describe("Null leaves the window to Berth's knowledge of the model"),
  prices: z.array(modelPrice),
  unpriced: z.array(z.string()).describe('Its models whose cost is unknown'),
});
export type ModelEndpoint = z.infer<typeof modelEndpoint>;
export const modelEndpointList = z.object({ endpoints: z.array(modelEndpoint) });

export const allowedEndpoints = z.object({
  allowed: z
    .array(z.string())
    .min(1, 'Allow at least one endpoint')
    .max(1000)
    .nullable()
    .describe('Null allows all, also those added later'),
});

export const projectModels = z.object({
  restricted: z.boolean(),
  defaultId: z.string().describe('What a session gets that chooses none'),
  endpoints: z.array(endpointSummary.extend({ allowed: z.boolean() })),
});
export type ProjectModels = z.infer<typeof projectModels>;

export const modelSize = z.enum(['main', 'small']);
export type ModelSize = z.infer<typeof modelSize>;

export const modelChoice = z.object({ endpointId: z.string(), size: modelSize });
export type ModelChoice = z.infer<typeof modelChoice>;

export const sessionModel = modelChoice.extend({
  name: z.string(),
  contextTokens: z.number(),
  problem: z.string().optional().describe('Its endpoint was deleted, or the project forbids it'),
});
export type SessionModel = z.infer<typeof sessionModel>;
