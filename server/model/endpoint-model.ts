// One model at one endpoint: sizes each request, sends it in the endpoint's format, learns from refusals, and retries.
import { setTimeout as sleep } from 'node:timers/promises';
import { NO_USAGE, type Usage } from '@/lib/protocol/content';
import { orAbort } from '@/server/platform/abort';
import { Adaptation, allowanceIn, countsOutput, statedBy } from './adapt';
import { claudeIn, priced, promptTokensOf } from './catalogue';
import { dispatcherFor, type Network } from './dispatcher';
import { addressOf, isCloud } from './endpoint';
import { CHOOSE_TOOLS, faultOf } from './faults';
import { connect } from './formats/connect';
import { type Attempt, ErrorAnswer } from './formats/format';
import { ReplyDraft } from './formats/reply-draft';
import { type Model, ModelError, type ModelReply, type ModelRequest, type ReplyOptions } from './model';
import { KnownModel, type ModelSettings, ProfileStore } from './profile';
import { RETRY_DELAYS, type RetryDelays, retryAfter } from './retries';
import { type Survey, survey } from './survey';
import { halved, requestTokens, roomForOutput, tokensOf, wasCut } from './tokens';

// Anthropic sends pings while it works. A model on a CPU reads a long prompt in silence, at a few dozen tokens a second.
const STALL_MS = { pinging: 3 * 60_000, hosted: 5 * 60_000, local: 30 * 60_000 };
/** How long an endpoint is not asked about a model again. */
const SURVEY_LIFE_MS: Record<Survey['outcome'] | 'working', number> = {
  // It may be started again with another window or model.
  local: 60_000,
  listed: Infinity,
  // The server may yet be started, or the model pulled.
  unknown: 0,
  // Every step would wait for the time limit.
  silent: 60_000,
  // It replies, though it has not told of the model.
  working: 10 * 60_000,
};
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
  /** The same model with a profile of its own, so that sessions keep theirs while a test measures it anew. */
  unmeasured(): EndpointModel;
}

export function endpointModel(options: EndpointModelOptions): EndpointModel {
  const { endpoint, endpointId, name, retryDelays = RETRY_DELAYS } = options;
  const { api, baseUrl, preset } = endpoint;
  const dispatcher = dispatcherFor(baseUrl, options.network);
  const mayBeLocal = preset ? preset.raiseWindow !== undefined : !claudeIn(name);
  const stallMs =
    options.stallMs ?? STALL_MS[preset?.apiVersion ? 'pinging' : mayBeLocal ? 'local' : 'hosted'];
  const send = connect({ endpoint, model: name, dispatcher, stallMs });
  const known = new KnownModel(options, options.profiles ?? new ProfileStore());
  let raiseWindow = preset?.raiseWindow;
  let surveying: Promise<void> | undefined;
  let untold = false;
  /** The catalogue serves for Claude, and for what it lists at a provider. */
  let nextSurvey = claudeIn(name, preset) || known.facts.window.source === 'catalogue' ? Infinity : 0;

  function surveyNow(signal: AbortSignal): Promise<void> {
    if (isCloud(api)) return Promise.resolve();
    surveying ??= survey({ endpoint, dispatcher }, name)
      .then((found) => {
        known.learn(found.stated);
        raiseWindow = found.server?.raiseWindow ?? raiseWindow;
        nextSurvey = Date.now() + SURVEY_LIFE_MS[found.outcome];
        untold = found.outcome === 'unknown' || found.outcome === 'silent';
      })
      .finally(() => (surveying = undefined));
    return orAbort(surveying, signal);
  }

  async function prepare(signal: AbortSignal): Promise<void> {
    if (Date.now() >= nextSurvey) await surveyNow(signal);
  }

  function tooLong(): ModelError {
    const cause = `${baseUrl} cuts a conversation to ${known.facts.profile.contextTokens.toLocaleString('en')} tokens.`;
    return new ModelError(
      'prompt_too_long',
      `${cause} ${raiseWindow ?? 'Choose a model with a larger window.'}`,
    );
  }

  /** Refuses what the endpoint would get wrong in silence. */
  async function attempt(
    { request, profile, draft, signal }: Attempt,
    { onUsage }: ReplyOptions,
  ): Promise<ModelReply> {
    if (!profile.tools && request.tools.length > 0) {
      nextSurvey = 0;
      throw new ModelError(
        'no_tool_calls',
        `${baseUrl} says that "${name}" cannot call tools. ${CHOOSE_TOOLS}`,
      );
    }
    if (profile.truncates && requestTokens(request) > profile.contextTokens) throw tooLong();
    let usage = NO_USAGE;
    let refused = false;
    try {
      await send({ request, profile, draft, signal });
      signal.throwIfAborted();
    } catch (error) {
      // Some endpoints open a stream only to refuse the request in it.
      refused = error instanceof ErrorAnswer && draft.isEmpty;
      throw error;
    } finally {
      if (draft.model) known.answeredBy(draft.model);
      usage = priced(
        tokensOf(draft, request),
        known.price,
        draft.usage.server_tool_use?.web_search_requests ?? 0,
      );
      if (draft.begun && !refused) onUsage?.(usage);
    }
    if (untold) nextSurvey = Date.now() + SURVEY_LIFE_MS.working;
    untold = false;
    const finished = draft.finish();
    if (profile.truncates && wasCut(request, promptTokensOf(usage), profile.contextTokens)) throw tooLong();
    return { ...finished, usage };
  }

  async function reply(request: ModelRequest, replyOptions: ReplyOptions): Promise<ModelReply> {
    const { signal, once } = replyOptions;
    const adaptation = new Adaptation(request);
    let outputLimit = Infinity;
    let corrections = 0;
    let failures = 0;
    for (;;) {
      signal.throwIfAborted();
      replyOptions.beforeAttempt?.();
      if (Date.now() >= nextSurvey) {
        await surveyNow(signal);
        // A model can take minutes to load, in which a cap is reached or the endpoint forbidden.
        replyOptions.beforeAttempt?.();
      }
      const profile = { ...known.facts.profile, ...adaptation.tried };
      const room = known.facts.sharesWindow ? roomForOutput(request, profile.contextTokens) : Infinity;
      profile.maxOutputTokens = Math.min(profile.maxOutputTokens, room, outputLimit);
      const draft = new ReplyDraft(replyOptions);
      let billed: Usage | undefined;
      const onUsage = (usage: Usage): void => replyOptions.onUsage?.((billed = usage));
      try {
        const result = await attempt({ request, profile, draft, signal }, { signal, onUsage });
        for (const lesson of adaptation.lessons) known.correct(lesson);
        return result;
      } catch (error) {
        signal.throwIfAborted();
        const fault = faultOf(error, { endpoint, model: name, begun: draft.begun });
        if (!fault) throw error;
        if (fault.code === 'malformed_call') {
          const usage = billed ?? priced(tokensOf(draft, request), known.price);
          if (usage !== billed) onUsage(usage);
          return { content: [], stopReason: fault.code, explanation: fault.said, usage };
        }

        const stated = statedBy(fault, request);
        if (stated) known.correct(stated);
        const allowance = allowanceIn(fault, request);
        if (allowance) known.allow(allowance);
        const adapted = !draft.begun && adaptation.after(fault, profile);
        const lessOutput =
          countsOutput(fault) && halved(profile.maxOutputTokens, known.facts.profile.contextTokens);
        if ((adapted || lessOutput) && ++corrections <= MAX_CORRECTIONS) {
          outputLimit = lessOutput || outputLimit;
          continue;
        }

        if (once && fault.retry === 'passing') throw new ModelError(fault.code, fault.cause);
        const remedy = fault.code === 'prompt_too_long' ? (raiseWindow ?? fault.remedy) : fault.remedy;
        const retry = retryAfter(
          { ...fault, remedy, retry: once ? undefined : fault.retry },
          ++failures,
          retryDelays,
        );
        replyOptions.onRetry?.(retry);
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
    get parallel() {
      return known.facts.profile.parallel;
    },
    get raiseWindow() {
      return raiseWindow;
    },
    prepare,
    survey: surveyNow,
    unmeasured: () => endpointModel({ ...options, profiles: known.unmeasured() }),
    reply,
  };
}
