// One model at one endpoint: sizes each request, sends it in the endpoint's format, learns from refusals, and retries.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Usage } from '@/lib/protocol/content';
import type { ModelProfile } from '@/lib/protocol/models';
import { orAbort } from '@/server/platform/abort';
import { adapt, countsOutput, statedBy } from './adapt';
import { claudeIn, priced } from './catalogue';
import { dispatcherFor, type Network } from './dispatcher';
import { addressOf, isCloud } from './endpoint';
import { CHOOSE_TOOLS, faultOf } from './faults';
import { connect } from './formats/connect';
import { ReplyDraft } from './formats/reply-draft';
import { type Model, ModelError, type ModelReply, type ModelRequest, type ReplyOptions } from './model';
import { type Correction, KnownModel, type ModelSettings, ProfileStore } from './profile';
import { RETRY_DELAYS, type RetryDelays, retryAfter } from './retries';
import { survey } from './survey';
import { requestTokens, tokensOf } from './tokens';

// Claude's own hosts send pings while they work. A local model can be silent for minutes as it reads a long prompt.
const STALL_MS = { pinging: 3 * 60_000, other: 5 * 60_000 };
/** A local server may be started again with another window or model. */
const SURVEY_LIFE_MS = 60_000;
/** Code takes more tokens than its bytes suggest. */
const ESTIMATE_MARGIN = 1.3;
const LEAST_OUTPUT = { share: 0.1, tokens: 256 };
const MAX_CORRECTIONS = 10;

export interface EndpointModelOptions extends ModelSettings {
  endpointId?: string;
  network: Network;
  profiles?: ProfileStore;
  /** How long the endpoint may send nothing. */
  stallMs?: number;
  retryDelays?: RetryDelays;
}

export interface EndpointModel extends Model {
  readonly known: KnownModel;
  /** Asks the endpoint about the model now, whatever it has said before. */
  survey(signal: AbortSignal): Promise<void>;
}

export function endpointModel(options: EndpointModelOptions): EndpointModel {
  const { endpoint, endpointId, name, retryDelays = RETRY_DELAYS } = options;
  const { api, baseUrl, preset } = endpoint;
  const dispatcher = dispatcherFor(baseUrl, options.network);
  const stallMs = options.stallMs ?? STALL_MS[preset?.apiVersion ? 'pinging' : 'other'];
  const send = connect({ endpoint, model: name, dispatcher, stallMs });
  const known = new KnownModel(options, options.profiles ?? new ProfileStore());
  let raiseWindow = preset?.raiseWindow;
  let surveying: Promise<void> | undefined;
  /** The catalogue serves for Claude, and for what it lists at a provider. */
  let nextSurvey = claudeIn(name, preset) || known.facts.window.source === 'catalogue' ? Infinity : 0;

  function surveyNow(signal: AbortSignal): Promise<void> {
    if (isCloud(api)) return Promise.resolve();
    surveying ??= survey({ endpoint, dispatcher }, name)
      .then((found) => {
        if (!found) return;
        known.learn(found.stated);
        raiseWindow = found.server?.raiseWindow ?? raiseWindow;
        nextSurvey = found.server ? Date.now() + SURVEY_LIFE_MS : Infinity;
      })
      .finally(() => (surveying = undefined));
    return orAbort(surveying, signal);
  }

  async function prepare(signal: AbortSignal): Promise<void> {
    if (Date.now() >= nextSurvey) await surveyNow(signal);
  }

  /** The profile for one attempt, with the output sized to what the prompt leaves. */
  function sized(request: ModelRequest, tried: Correction, outputLimit: number): ModelProfile {
    const { profile: stored, sharesWindow } = known.facts;
    const profile = { ...stored, ...tried };
    const { contextTokens: window } = profile;
    const left = sharesWindow ? window - requestTokens(request) * ESTIMATE_MARGIN : Infinity;
    const room = Math.floor(Math.max(left, window * LEAST_OUTPUT.share, LEAST_OUTPUT.tokens));
    return { ...profile, maxOutputTokens: Math.min(profile.maxOutputTokens, room, outputLimit) };
  }

  /** What the endpoint would do in silence. */
  function refuseBeforehand(request: ModelRequest): void {
    const { tools, truncates, contextTokens } = known.facts.profile;
    if (!tools && request.tools.length > 0) {
      nextSurvey = 0;
      throw new ModelError(
        'no_tool_calls',
        `${baseUrl} says that "${name}" cannot call tools. ${CHOOSE_TOOLS}`,
      );
    }
    if (truncates && requestTokens(request) > contextTokens) {
      const cause = `${baseUrl} would cut this conversation to ${contextTokens.toLocaleString('en')} tokens.`;
      throw new ModelError(
        'prompt_too_long',
        `${cause} ${raiseWindow ?? 'Choose a model with a larger window.'}`,
      );
    }
  }

  async function reply(request: ModelRequest, replyOptions: ReplyOptions): Promise<ModelReply> {
    const { signal, beforeAttempt, onDelta, onRetry, onUsage } = replyOptions;
    let tried: Correction = {};
    let outputLimit = Infinity;
    let corrections = 0;
    let failures = 0;
    for (;;) {
      signal.throwIfAborted();
      beforeAttempt?.();
      await prepare(signal);
      refuseBeforehand(request);
      const profile = sized(request, tried, outputLimit);
      const draft = new ReplyDraft(onDelta);
      let usage: Usage | undefined;
      const bill = (): Usage => {
        if (usage) return usage;
        if (draft.model) known.answeredBy(draft.model);
        usage = priced(
          tokensOf(draft, request),
          known.price,
          draft.usage.server_tool_use?.web_search_requests ?? 0,
        );
        onUsage?.(usage);
        return usage;
      };
      try {
        await send({ request, profile, draft, signal });
        signal.throwIfAborted();
        const finished = draft.finish();
        if (corrections > 0) known.correct(tried);
        return { ...finished, usage: bill() };
      } catch (error) {
        if (draft.begun) bill();
        signal.throwIfAborted();
        const fault = faultOf(error, { endpoint, model: name, begun: draft.begun });
        if (!fault) throw error;
        if (fault.code === 'malformed_call')
          return { content: [], stopReason: fault.code, explanation: fault.said, usage: bill() };

        const stated = statedBy(fault, request);
        if (stated) known.correct(stated);
        const correction = draft.begun ? undefined : adapt(profile, fault, request);
        const halved = Math.floor(profile.maxOutputTokens / 2);
        const shrinks =
          countsOutput(fault) &&
          halved >= (known.facts.profile.contextTokens * LEAST_OUTPUT.share) / 4 &&
          halved >= LEAST_OUTPUT.tokens;
        if ((correction || shrinks) && ++corrections <= MAX_CORRECTIONS) {
          tried = { ...tried, ...correction };
          if (shrinks) outputLimit = halved;
          continue;
        }
        const remedy = fault.code === 'prompt_too_long' ? (raiseWindow ?? fault.remedy) : fault.remedy;
        if (replyOptions.once && fault.retry === 'passing') throw new ModelError(fault.code, fault.cause);
        const retry = retryAfter(
          { ...fault, remedy, retry: replyOptions.once ? undefined : fault.retry },
          ++failures,
          retryDelays,
        );
        onRetry?.(retry);
        await sleep(retry.delayMs, undefined, { signal }).catch(() => signal.throwIfAborted());
      }
    }
  }

  return {
    endpoint: addressOf(endpoint),
    endpointId,
    name,
    known,
    serverTools: api === 'anthropic' || api === 'vertex',
    get contextTokens() {
      return known.facts.window.tokens;
    },
    get takesImages() {
      return known.facts.profile.images;
    },
    get lastingThinking() {
      return known.facts.profile.thinkingBack === 'bound' ? undefined : true;
    },
    get raiseWindow() {
      return raiseWindow;
    },
    prepare,
    survey: surveyNow,
    reply,
  };
}
