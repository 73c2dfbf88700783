// What a refusal says about a model's profile.
import { isReasoning } from '@/lib/protocol/content';
import type { ModelProfile } from '@/lib/protocol/models';
import { type Fault, TEXT_ONLY } from './faults';
import type { ModelRequest } from './model';
import type { Correction } from './profile';

const SAFE_OUTPUT_TOKENS = 4096;
const LEAST_OUTPUT_TOKENS = 1000;
const LEAST_WINDOW = 256;

const WINDOW = [
  /(?:maximum context length is|context size \(|token limit:|max_model_len=(?:\w+=)?|tokens allowed \(|model with) ?(\d+)/i,
  /> (\d+) maximum/,
  /Limit (\d+), Requested/,
  /context limit: \d+ \+ \d+ > (\d+)/,
];

/** What the refusal states, and so holds whether or not a request then succeeds. */
export function statedBy({ code, said = '' }: Fault, { messages }: ModelRequest): Correction | undefined {
  if (code === 'prompt_too_long') {
    const contextTokens = WINDOW.map((pattern) => Number(pattern.exec(said)?.[1])).find(
      (size) => size >= LEAST_WINDOW,
    );
    return contextTokens === undefined ? undefined : { contextTokens };
  }
  const hasImage = (blocks: readonly { type: string; content?: unknown }[]): boolean =>
    blocks.some(({ type, content }) => type === 'image' || (Array.isArray(content) && hasImage(content)));
  const textOnly = code === 'image_rejected' && TEXT_ONLY.test(said);
  return textOnly && messages.some(({ content }) => hasImage(content)) ? { images: false } : undefined;
}

/** Whether the request may fit after all, if it asks for less output. */
export function countsOutput({ code, said = '' }: Fault): boolean {
  return code === 'prompt_too_long' && /max_\w*tokens|output|completion|requested:/i.test(said);
}

const UNNAMED_FIELD = /extra (inputs|fields)|(unknown|unrecognized|unsupported) (field|param|key)/i;

/** The first that fits the words and changes the profile is tried. */
const REMEDIES: [RegExp, Correction][] = [
  [
    /(reasoning_content|thinking).*(must be passed back|is missing)|missing.*(reasoning_content|thought_signature)/i,
    { thinkingBack: 'required' },
  ],
  [/eager_input_streaming/i, { eagerInput: false }],
  [/stream_options/i, { streamUsage: false }],
  [/use \W?max_completion_tokens/i, { outputField: 'max_completion_tokens' }],
  [
    /max_completion_tokens.*(not permitted|unsupported)|(unknown|unrecognized|extra_forbidden).*max_completion_tokens/i,
    { outputField: 'max_tokens' },
  ],
  [/tool call id/i, { callIds: 'short' }],
  [/role \W?user\W? after role \W?tool|roles must alternate/i, { afterResults: 'bridged' }],
  [/grammar|schema|maxLength/i, { schemas: 'plain' }],
  [/cache_control/i, { caching: false }],
];

/** What to try after this refusal. It is kept only if the request then succeeds. */
export function adapt(
  profile: ModelProfile,
  { code, said = '' }: Fault,
  { messages }: ModelRequest,
): Correction | undefined {
  if (code !== 'request_rejected' && code !== 'thinking_rejected') return undefined;
  const holdsThinking = messages.some(({ content }) => content.some(isReasoning));
  const ofThinking = /thinking|adaptive|reasoning|budget_tokens/i.test(said);
  const candidates: (Correction | false | undefined)[] = [
    ...REMEDIES.map(([words, correction]) => words.test(said) && correction),
    holdsThinking &&
      /\breasoning(_content|_details)?\b(?![. ]summar)/.test(said) &&
      code === 'request_rejected' && { thinkingBack: 'never' },
    // A complaint about thinking blocks where there are none can only be about the parameter.
    ofThinking && (code === 'request_rejected' || !holdsThinking) && { thinking: 'none' },
    /max[_ ]?(\w+[_ ]?)?tokens/i.test(said) && lessOutput(profile, said),
    code === 'request_rejected' &&
      UNNAMED_FIELD.test(said) && { thinking: 'none', caching: false, eagerInput: false },
  ];
  const current: Record<string, unknown> = profile;
  const changes = (candidate: Correction): boolean =>
    Object.entries(candidate).some(([field, value]) => current[field] !== value);
  return candidates.filter((candidate) => typeof candidate === 'object').find(changes);
}

function lessOutput(profile: ModelProfile, refusal: string): Correction | undefined {
  const isLower = (tokens: number): boolean =>
    tokens >= LEAST_OUTPUT_TOKENS && tokens < profile.maxOutputTokens;
  const named = (refusal.match(/(?<![\w-])\d+(?![\w-])/g) ?? []).map(Number).filter(isLower);
  const maxOutputTokens = named.length > 0 ? Math.max(...named) : SAFE_OUTPUT_TOKENS;
  return isLower(maxOutputTokens) ? { maxOutputTokens } : undefined;
}
