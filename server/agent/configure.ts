import { isDeepStrictEqual } from 'node:util';
import type { ToolSpec } from '@/lib/protocol/content';
import type { EventPayload } from '@/lib/protocol/events';
import { wellFormedJson } from '@/lib/text/well-formed';
import { type Model, ModelError, type ModelRequest } from '@/server/model/model';
import { orAbort } from '@/server/platform/abort';
import type { Agent, Offer } from './agent';
import { roughSize } from './compaction/compaction';
import { summaryThreshold } from './compaction/make-room';

/** A prompt that was written for another window is written anew if it takes more than this share. */
const MAX_INHERITED = 1 / 3;
/** The least that holds a message, a call and its result. */
const MIN_HISTORY_TOKENS = 1500;

const RAISE_WINDOW =
  "Choose a model with a larger window, or raise this one's on its server and in its endpoint's settings.";

const count = (tokens: number): string => tokens.toLocaleString('en-US');

/** Ends the turn if the model cannot be called, before anything is fitted to a window that means nothing. */
export async function usableModel(agent: Agent, signal: AbortSignal): Promise<Model> {
  await agent.model().prepare?.(signal);
  const model = agent.model();
  if (model.unusable) throw model.unusable;
  return model;
}

/** Freezes the system prompt and tools at the first request, and again after a summary or when they no longer suit. */
export async function configure(agent: Agent, model: Model, signal: AbortSignal): Promise<Offer> {
  const { configuration, narrowedFor } = agent.state;
  const window = model.contextTokens;
  const offer = await orAbort(agent.offer(window), signal);
  const { tools, leftOut, small, systemPrompt } = offer;
  if (configuration && sameTools(configuration.tools, tools)) {
    if (configuration.window === window || roughSize(configuration, []) <= window * MAX_INHERITED)
      return offer;
  }

  const system = await orAbort(systemPrompt(), signal);
  requireRoom(model, { system, tools });
  const events: EventPayload[] = [
    { type: 'agent.configured', system, tools, window, leftOut, ...(small && { plainNotes: true }) },
  ];
  if (configuration) events.unshift({ type: 'history.reset', reason: 'tools_changed' });
  if (leftOut.length > 0 && narrowedFor !== window) {
    const text =
      `To fit the model's window of ${count(window)} tokens, the agent works without ` +
      `${leftOut.join(', ')}. A model with a larger window gets them back.`;
    events.push({ type: 'notice.posted', level: 'info', text });
  }
  agent.record(...events);
  return offer;
}

export function requireRoom(model: Model, opening: Pick<ModelRequest, 'system' | 'tools'>): void {
  const needed = roughSize(opening, []);
  if (needed + MIN_HISTORY_TOKENS <= summaryThreshold(model.contextTokens)) return;
  throw new ModelError(
    'window_too_small',
    `The window of ${model.name} is ${count(model.contextTokens)} tokens, and the prompt, instructions and ` +
      `tools take about ${count(needed)}, which leaves too little to work in. ` +
      `${model.raiseWindow ?? RAISE_WINDOW}`,
  );
}

/** A reworded description is not worth the cache and the thinking, so it waits for the next reset. */
function sameTools(frozen: ToolSpec[], current: ToolSpec[]): boolean {
  const byName = new Map(frozen.map((spec) => [spec.name, spec]));
  return frozen.length === current.length && current.every((spec) => sameSchema(byName.get(spec.name), spec));
}

/** The spec that each frozen one last matched, so that most steps compare no contents. */
const matched = new WeakMap<ToolSpec, ToolSpec>();

function sameSchema(frozen: ToolSpec | undefined, current: ToolSpec): boolean {
  if (!frozen) return false;
  if (matched.get(frozen) === current) return true;
  const stored = ({ input_schema }: ToolSpec): unknown => JSON.parse(wellFormedJson(input_schema));
  const same = isDeepStrictEqual(stored(frozen), stored(current));
  if (same) matched.set(frozen, current);
  return same;
}
