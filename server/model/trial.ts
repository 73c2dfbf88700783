// The Test button and `berth doctor`: what an agent's first steps would meet with this model.
import { randomInt } from 'node:crypto';
import { type ImageBlock, isToolCall, textOf } from '@/lib/protocol/content';
import type { TrialResult } from '@/lib/protocol/models';
import { promptTokensOf } from './catalogue';
import type { EndpointModel } from './endpoint-model';
import { CHOOSE_TOOLS } from './faults';
import { type Model, ModelError, type ModelMessage, type ModelReply, type ModelRequest } from './model';

/** The system prompt and tools that a new session would get. Throws a `ModelError` if they cannot fit. */
export type Opening = (model: Model) => Pick<ModelRequest, 'system' | 'tools'>;

/** For each request. A model on a CPU takes a minute or two to read the prompt. */
const LIMIT_SECONDS = 300;
const ROOMY_WINDOW = 16_384;
const FILE = '/workspace/code.txt';
const TASK = `Call the Read tool with the file_path ${FILE}, and then tell me the number in that file.`;
/** More than any model takes, so that it is refused unread and costs nothing. */
const PROBE_WORDS = 2_500_000;

/** A green square. */
const IMAGE: ImageBlock = {
  type: 'image',
  source: {
    type: 'base64',
    media_type: 'image/png',
    data:
      'iVBORw0KGgoAAAANSUhEUgAAAEAAAABACAMAAACdt4HsAAAAA1BMVEUAsABDv5NiAAAACXBIWXMAAAPoAAAD6AG1e1' +
      'JrAAAAG0lEQVRYw+3BgQAAAADDoPlT3+AEVQEAAAB8AxBAAAEZszF2AAAAAElFTkSuQmCC',
  },
};

type Ask = (request: ModelRequest) => Promise<ModelReply>;
type Findings = Pick<TrialResult, 'callsTools' | 'readsImages' | 'warnings' | 'problem'>;

const user = (text: string): ModelMessage => ({ role: 'user', content: [{ type: 'text', text }] });

/** Somebody waits for the verdict, so a fault is named instead of retried. What is learnt stays in the profile. */
export async function tryModel(
  stored: EndpointModel,
  opening: Opening,
  signal: AbortSignal,
): Promise<TrialResult> {
  const model = stored.unmeasured();
  const started = performance.now();
  const found: Findings = { callsTools: false, warnings: [] };
  const ask: Ask = async (request) => {
    const limit = AbortSignal.timeout(LIMIT_SECONDS * 1000);
    return model
      .reply(request, { signal: AbortSignal.any([signal, limit]), once: true })
      .catch((error: unknown) => {
        if (signal.aborted || !limit.aborted) throw error;
        throw new ModelError(
          'model_unavailable',
          `${model.name} did not answer within ${LIMIT_SECONDS} seconds.`,
        );
      });
  };

  try {
    await model.survey(signal);
    const counted = await tryTools(model, opening, ask, found);
    await tryImage(model, ask, found);
    await findWindow(model, ask, counted, found);
  } catch (error) {
    if (!(error instanceof ModelError)) throw error;
    found.problem = error.message;
  }
  stored.known.adopt(model.known);
  return { ...stored.known.report(), ...found, ms: Math.round(performance.now() - started) };
}

/** Gives the tokens that the endpoint counted in the first request. */
async function tryTools(model: EndpointModel, opening: Opening, ask: Ask, found: Findings): Promise<number> {
  const window = model.contextTokens;
  const request: ModelRequest = { ...opening(model), messages: [user(TASK)] };
  const first = await ask(request).catch((error: unknown) => {
    if (model.contextTokens >= window) throw error;
    return undefined;
  });
  if (!first) return tryTools(model, opening, ask, found);

  const calls = first.content.filter(isToolCall);
  if (calls.length === 0) {
    const said = textOf(first.content).trim().replace(/\s+/g, ' ').slice(0, 160).toWellFormed();
    const instead = said ? ` It wrote: "${said}".` : '';
    throw new ModelError(
      'no_tool_calls',
      `${model.name} answers, but did not call the tool that it was asked to.${instead} ${CHOOSE_TOOLS}`,
    );
  }
  const code = String(randomInt(100_000, 1_000_000));
  const results: ModelMessage = {
    role: 'user',
    content: calls.map(({ id }) => ({
      type: 'tool_result',
      tool_use_id: id,
      content: [{ type: 'text', text: `The number is ${code}.` }],
    })),
  };
  const second = await ask({
    ...request,
    messages: [...request.messages, { role: 'assistant', content: first.content }, results],
  });
  found.callsTools = true;
  model.known.learn({ tools: true });
  if (!textOf(second.content).replace(/\D/g, '').includes(code))
    found.warnings.push(
      'It called a tool, but did not repeat the result as asked. It may be too weak for real work.',
    );
  return promptTokensOf(first.usage);
}

async function tryImage(model: EndpointModel, ask: Ask, found: Findings): Promise<void> {
  found.readsImages = false;
  if (!model.takesImages) return;
  try {
    const content = [
      IMAGE,
      { type: 'text', text: 'Which colour is this image? Answer in one English word.' } as const,
    ];
    const reply = await ask({ system: '', tools: [], messages: [{ role: 'user', content }] });
    model.known.learn({ images: true });
    found.readsImages = /green|lime/i.test(textOf(reply.content));
    if (!found.readsImages) found.warnings.push('It took an image, but did not say what it shows.');
  } catch (error) {
    if (!(error instanceof ModelError) || !['image_rejected', 'request_rejected'].includes(error.code))
      throw error;
    model.known.correct({ images: false });
  }
}

/** An endpoint that lists no window names it in a refusal, or shows it by how much of a prompt it reads. */
async function findWindow(model: EndpointModel, ask: Ask, counted: number, found: Findings): Promise<void> {
  const { known } = model;
  if (known.facts.window.source === 'assumed') {
    const reply = await ask({
      system: '',
      tools: [],
      messages: [user(`${'a '.repeat(PROBE_WORDS)}\nSay OK.`)],
    }).catch((error: unknown) => {
      if (!(error instanceof ModelError)) throw error;
    });
    const read = reply ? promptTokensOf(reply.usage) : 0;
    if (read > counted && read < PROBE_WORDS / 4) known.correct({ contextTokens: read, truncates: true });
  }
  const { tokens, source } = known.facts.window;
  const size = `${tokens.toLocaleString('en')} tokens`;
  if (source === 'assumed')
    found.warnings.push(
      `The endpoint does not tell its window, so Berth assumes ${size}. Enter the real one if you know it.`,
    );
  if (tokens < ROOMY_WINDOW)
    found.warnings.push(
      `In a window of ${size} the agent has only the core tools, and summarises often. ${model.raiseWindow ?? ''}`.trim(),
    );
}
