// What a refusal says about a model's profile.
import { isDeepStrictEqual } from 'node:util';
import { isReasoning } from '@/lib/protocol/content';
import type { ModelProfile } from '@/lib/protocol/models';
import { type Fault, TEXT_ONLY } from './faults';
import type { ModelRequest } from './model';
import type { Correction } from './profile';

const SAFE_OUTPUT_TOKENS = 4096;
const LEAST_OUTPUT_TOKENS = 1000;
const WINDOWS = { least: 256, most: 10_000_000 };

const WINDOW = [
  /(?:maximum context length is|context size \(|token limit:|max_model_len=(?:\w+=)?|tokens allowed \(|model with) ?(\d+)/i,
  /> (\d+) maximum/,
  /context limit: \d+ \+ \d+ > (\d+)/,
];
const ALLOWANCE = /Limit (\d+), Requested/;
const OF_ONE_IMAGE = /\b(formats?|gif|webp|png|jpe?g|animated|size|dimensions?|pixels|larger|smaller)\b/i;

const lettersOf = (text: string): string => text.toLowerCase().replace(/\\+[a-z]|[^a-z\d]/g, '');

/** Endpoints quote what they refuse, and no session's text may write the profile that all of them share. */
function ownWords(pattern: RegExp, { said = '' }: Fault, request: ModelRequest): string[] | undefined {
  const match = pattern.exec(said);
  return match && !lettersOf(JSON.stringify(request)).includes(lettersOf(match[0])) ? match : undefined;
}

function sizeIn(patterns: RegExp[], fault: Fault, request: ModelRequest): number | undefined {
  if (fault.code !== 'prompt_too_long') return undefined;
  return patterns
    .map((pattern) => Number(ownWords(pattern, fault, request)?.[1]))
    .find((size) => size >= WINDOWS.least && size <= WINDOWS.most);
}

/** What the refusal states, and so holds whether or not a request then succeeds. */
export function statedBy(fault: Fault, request: ModelRequest): Correction | undefined {
  const contextTokens = sizeIn(WINDOW, fault, request);
  if (contextTokens !== undefined) return { contextTokens };
  const hasImage = (blocks: readonly { type: string; content?: unknown }[]): boolean =>
    blocks.some(({ type, content }) => type === 'image' || (Array.isArray(content) && hasImage(content)));
  const textOnly =
    fault.code === 'image_rejected' &&
    !OF_ONE_IMAGE.test(fault.said ?? '') &&
    request.messages.some(({ content }) => hasImage(content)) &&
    ownWords(TEXT_ONLY, fault, request);
  return textOnly ? { images: false } : undefined;
}

/** The largest request that the key's limit of tokens a minute lets through. */
export function allowanceIn(fault: Fault, request: ModelRequest): number | undefined {
  return sizeIn([ALLOWANCE], fault, request);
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

/** The corrections that one request has been sent with. */
export class Adaptation {
  tried: Correction = {};
  readonly #steps: { before: ModelProfile; correction: Correction; lasts: boolean }[] = [];

  constructor(private readonly request: ModelRequest) {}

  /** Says whether there is anything left to try. */
  after(fault: Fault, profile: ModelProfile): boolean {
    const { request } = this;
    // A refusal that calls for the last correction again shows that it did not help.
    const last = this.#steps.at(-1);
    if (last && isDeepStrictEqual(adapt(last.before, fault, request), last.correction)) last.lasts = false;

    const correction = adapt(profile, fault, request);
    if (!correction) return false;
    // That earlier replies have no thinking, or the wrong one, is a fact of this history alone.
    const ofHistory =
      correction.thinking && fault.code === 'thinking_rejected' && request.messages.length > 1;
    this.#steps.push({ before: profile, correction, lasts: !ofHistory });
    this.tried = { ...this.tried, ...correction };
    return true;
  }

  /** What holds for every session, once the request has succeeded. */
  get lessons(): Correction[] {
    return this.#steps.filter(({ lasts }) => lasts).map(({ correction }) => correction);
  }
}

function adapt(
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
