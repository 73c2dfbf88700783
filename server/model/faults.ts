// Why an attempt failed. Few faults have a code that providers share, so most are told by their wording.
import { parse } from 'jsonc-parser';
import { z } from 'zod';
import { secretsIn } from './cloud-keys';
import { type Endpoint, isCloud } from './endpoint';
import { causesOf, ConnectionLost, ErrorAnswer, NotAStream } from './formats/format';
import { BrokenStream } from './formats/messages-events';
import type { ModelErrorCode } from './model';

/** Why an attempt failed, and whether another might not. */
export interface Fault {
  code: ModelErrorCode;
  /** A sentence, which is also shown while a retry waits. */
  cause: string;
  remedy?: string;
  /** Left out, trying again will not help. */
  retry?: 'passing' | 'unreachable';
  retryAfterMs?: number;
  /** The endpoint's own words. */
  said?: string;
}

export interface Call {
  endpoint: Endpoint;
  /** Left out, the list of models was asked for. */
  model?: string;
  /** Whether the reply had begun. */
  begun: boolean;
}

const TRY_AGAIN = 'Send a message to try again.';
const CHECK_URL = 'An admin can check the base URL under Admin → Models.';
export const ADD_KEY = 'An admin can add one under Admin → Models.';
export const CHOOSE_TOOLS = 'Choose a model that can call tools, or start its server with tool calling on.';
const MAX_QUOTED = 500;
const MAX_READ = 2000;

const UNREACHABLE: Record<string, string> = {
  ECONNREFUSED: 'the connection was refused',
  ENOTFOUND: 'its name does not resolve',
  EAI_AGAIN: 'its name does not resolve',
  EHOSTUNREACH: 'there is no route to it',
  ENETUNREACH: 'there is no route to it',
  ETIMEDOUT: 'the connection timed out',
  UND_ERR_CONNECT_TIMEOUT: 'the connection timed out',
};

/** An error in mid-stream has a type, and often no status. */
const STATUS_OF_TYPE: Record<string, number> = {
  invalid_request_error: 400,
  validationException: 400,
  authentication_error: 401,
  billing_error: 402,
  permission_error: 403,
  not_found_error: 404,
  request_too_large: 413,
  rate_limit_error: 429,
  throttlingException: 429,
  overloaded_error: 529,
};

const anyOf = (...patterns: RegExp[]): RegExp =>
  new RegExp(patterns.map(({ source }) => source).join('|'), 'i');

const NO_CREDIT = /spend_limit|credit balance|insufficient.(balance|quota|credit)|usage limits/i;
const BAD_KEY = /API key not valid|API_KEY_INVALID|API key expired/i;
const BAD_REGION = /not servable in region|scoped to a valid region|location is not supported/i;
const TOO_LONG = anyOf(
  /(prompt|input) (is )?too long|prompt exceeds max length|context[ _](length|size|window|limit)/,
  /exceeded model token limit|input token count.*exceeds|max_model_len|reduce the length of the messages/,
);
/** It comes as a rate limit, but no wait helps. */
const OVER_A_MINUTE = /request too large for .*tokens per min/i;
const BAD_THINKING = anyOf(
  /signature|bound to a different|redacted_thinking|thinking\W? block|messages\W.*thinking/,
  /encrypted.content|Item\b.*\brs_/,
);
const BAD_IMAGE = /(?<![a-z])image|media_processing_failed|multimodal/i;
export const TEXT_ONLY = anyOf(
  /(not|n't|that) support (image|vision)|images? (input )?(modality )?(is|are) not (supported|enabled)/,
  /required for image input|not a multimodal model/,
  /image_url\W.{0,4}(only supported|expected `text`)|content must be a string/,
);
const NO_TOOLS = anyOf(
  /(does not|that) support tool|requires --(jinja|enable-auto-tool-choice)/,
  /(tools|tool calling|function calling)\W? (is|are) not (supported with this model|enabled for)/,
);
const MALFORMED_CALL = /tool_use_failed|(failed to parse|error parsing) tool call/i;
const NO_SUCH_MODEL = anyOf(
  /(unknown|invalid|no such) model|model\b.{0,80}\bnot (found|exist)|not a valid model/,
  /model identifier is invalid|on-demand throughput|Publisher Model/,
);
/** Local servers give a 500 for what their templates, grammars and image decoders cannot take. */
const OF_THE_REQUEST = anyOf(
  /parse grammar|schema conversion|roles must alternate/,
  /failed to (load|decode|process) image|image: unknown format/,
);

/** Undefined for an error that did not come from the endpoint or the way to it. */
export function faultOf(error: unknown, call: Call): Fault | undefined {
  const { baseUrl } = call.endpoint;
  const { host } = new URL(baseUrl);
  if (error instanceof BrokenStream) return passing(`The reply from ${host} ${error.message}.`);
  if (error instanceof NotAStream) {
    const cause = `${baseUrl} answered with ${error.message} instead of a model's reply.`;
    return { code: 'model_unreachable', cause, remedy: checkPath(call.endpoint) };
  }
  if (error instanceof ConnectionLost) return connectionFault(error, host, call);
  if (error instanceof ErrorAnswer) return answerFault(error, host, call);
  return undefined;
}

function passing(cause: string, code: ModelErrorCode = 'model_unavailable'): Fault {
  return { code, cause, remedy: TRY_AGAIN, retry: 'passing' };
}

function checkPath({ api, baseUrl }: Endpoint): string {
  const lacksVersion = api !== 'anthropic' && api !== 'bedrock' && !/\/v\d\w*(\/|$)/.test(baseUrl);
  return lacksVersion
    ? `${CHECK_URL} It usually ends in ${api === 'gemini' ? '/v1beta' : '/v1'}.`
    : CHECK_URL;
}

function connectionFault(error: ConnectionLost, host: string, { begun, endpoint }: Call): Fault {
  const { timedOut } = error;
  if (begun) return passing(`The reply from ${host} ${timedOut ? 'stalled' : 'was cut off'}.`);

  const code = 'model_unreachable';
  const causes = causesOf(error);
  const errno = causes.map((cause) => cause.code).findLast((value) => typeof value === 'string') ?? '';
  const why = UNREACHABLE[errno] ?? (timedOut ? 'it did not answer in time' : causes.at(-1)?.message.trim());
  const cause = `Cannot reach the model at ${host}: ${why}.`;
  if (/CERT|SIGNATURE|ISSUER/.test(errno)) {
    return { code, cause, remedy: 'If it uses a private certificate authority, set NODE_EXTRA_CA_CERTS.' };
  }
  if (errno.startsWith('ERR_SSL')) {
    return { code, cause: `Cannot reach the model at ${host}: TLS failed (${errno}).`, remedy: CHECK_URL };
  }
  if (errno === 'ECONNRESET' || errno === 'EPIPE' || errno === 'UND_ERR_SOCKET') return passing(cause, code);
  const remedy = isCloud(endpoint.api) ? checkRegion(endpoint) : `Check that it is running. ${CHECK_URL}`;
  return { code, cause, remedy, retry: 'unreachable' };
}

function checkRegion({ region }: Endpoint): string {
  return `An admin can check the region, "${region}", under Admin → Models.`;
}

function answerFault(error: ErrorAnswer, host: string, { endpoint, model }: Call): Fault {
  const { words, labels, status: stated } = readBody(error.body);
  const status = error.status ?? stated ?? 500;
  const said = withoutKey(words, endpoint).replace(/\s+/g, ' ').trim().slice(0, MAX_READ);
  const clues = `${labels} ${said}`;
  const quoted = said.slice(0, MAX_QUOTED).toWellFormed().replace(/\.$/, '');
  const sentence = (what: string): string => `${host} ${what} (${status}${quoted && `: ${quoted}`}).`;
  const final = (code: ModelErrorCode, what: string, remedy?: string): Fault => {
    return { code, cause: sentence(what), remedy, said };
  };
  const cloud = isCloud(endpoint.api);

  if (status === 402 || NO_CREDIT.test(clues)) {
    const remedy = 'Add credit or raise the limit with the provider, then send a message.';
    return final('spend_cap', 'has reached a spending limit for this key', remedy);
  }
  if (cloud && BAD_REGION.test(said))
    return final('model_not_found', 'refuses this region', checkRegion(endpoint));
  if (status === 401 || status === 403 || BAD_KEY.test(clues)) {
    if (cloud) {
      const remedy = `An admin can check the key, its permissions, and the ${endpoint.project ? 'project' : 'region'} under Admin → Models.`;
      return final('model_key_rejected', 'rejected the credentials', remedy);
    }
    return endpoint.apiKey === undefined
      ? final('no_model_key', 'needs an API key', ADD_KEY)
      : final(
          'model_key_rejected',
          'rejected the API key',
          'An admin can enter another under Admin → Models.',
        );
  }
  // These come with any status.
  if (MALFORMED_CALL.test(clues)) return final('malformed_call', 'could not read a tool call of its model');
  if (/function tools.*use \/v1\/responses/i.test(said)) {
    const remedy = "An admin can set the endpoint's API to OpenAI Responses under Admin → Models.";
    return final('no_tool_calls', `takes no tools for "${model}" over this API`, remedy);
  }
  if (NO_TOOLS.test(said)) return final('no_tool_calls', `takes no tools for "${model}"`, CHOOSE_TOOLS);
  if (TEXT_ONLY.test(said)) return final('image_rejected', `takes no images for "${model}"`);
  if (OVER_A_MINUTE.test(said)) {
    const remedy = "Raise this key's limit of tokens a minute with the provider, or choose another model.";
    return final('prompt_too_long', 'allows this key no request this large', remedy);
  }
  if (status === 413 || (status !== 429 && TOO_LONG.test(clues))) {
    const remedy = 'Shorten the instructions, or choose a model with a larger window.';
    return final('prompt_too_long', 'cannot take a conversation this long', remedy);
  }
  if ((status >= 500 && !OF_THE_REQUEST.test(said)) || [408, 409, 429].includes(status)) {
    const what =
      { 429: 'is limiting the rate of requests', 529: 'is overloaded' }[status] ?? 'failed to answer';
    const fault = { ...passing(sentence(what)), retryAfterMs: retryAfterMs(error) };
    return error.headers['x-should-retry'] === 'false' ? { ...fault, retry: undefined } : fault;
  }
  if (status < 400) return final('model_unreachable', 'redirects to another address', CHECK_URL);
  if (status === 404 && /\brs_/.test(said)) return final('thinking_rejected', 'rejected a thinking block');
  if (status === 404 || status === 405 || NO_SUCH_MODEL.test(said)) {
    if (model === undefined)
      return final('model_not_found', 'has no list of models there', checkPath(endpoint));
    const region = `the region, "${endpoint.region}",`;
    const also = cloud && NO_SUCH_MODEL.test(said) ? region : 'the base URL';
    const remedy = `An admin can check the model's name and ${also} under Admin → Models.`;
    const hint = NO_SUCH_MODEL.test(said) ? '' : checkPath(endpoint).slice(CHECK_URL.length);
    return final('model_not_found', `does not serve the model "${model}"`, remedy + hint);
  }
  if (BAD_THINKING.test(clues)) return final('thinking_rejected', 'rejected a thinking block');
  if (BAD_IMAGE.test(clues)) return final('image_rejected', 'rejected an image');
  return final('request_rejected', 'rejected the request');
}

const label = z.union([z.string(), z.number()]).nullish().catch(undefined);
const errorFields = z.object({
  error: z.unknown().optional(),
  message: z.unknown().optional(),
  Message: z.unknown().optional(),
  detail: z.unknown().optional(),
  type: label,
  code: label,
  status: label,
  statusCode: label,
  details: z.object({ error_code: label }).nullish().catch(undefined),
  /** A gateway's quotation of the provider behind it. */
  metadata: z.object({ raw: z.unknown() }).nullish().catch(undefined),
});

/** The words and codes in an error's body, whichever of the providers' shapes it has. */
function readBody(body: unknown): { words: string; labels: string; status?: number } {
  if (typeof body === 'string') {
    if (/^\s*</.test(body)) return { words: /<title>([^<]*)/i.exec(body)?.[1] ?? '', labels: '' };
    return /^\s*[[{]/.test(body) ? readBody(parse(body)) : { words: body, labels: '' };
  }
  const fields = errorFields.safeParse(Array.isArray(body) ? body[0] : body).data;
  if (!fields) return { words: '', labels: '' };
  if (typeof fields.error === 'object' && fields.error !== null) return readBody(fields.error);
  const { type, code, status, statusCode, details, metadata } = fields;
  const message = fields.message ?? fields.Message ?? fields.error ?? fields.detail ?? body;
  const behind = metadata?.raw ? readBody(metadata.raw) : undefined;
  return {
    words: [typeof message === 'string' ? message : JSON.stringify(message), behind?.words]
      .filter(Boolean)
      .join(': '),
    labels: [type, code, status, details?.error_code, behind?.labels].join(' '),
    status:
      [statusCode, code].map(Number).find((number) => number >= 400 && number < 600) ??
      STATUS_OF_TYPE[String(type)],
  };
}

/** A placeholder such as "x" or "ollama" is no secret, and hiding it would garble the message. */
function withoutKey(text: string, { apiKey = '' }: Endpoint): string {
  // The clouds' tokens are made for each request, and AWS quotes the headers of one whose signature is wrong.
  const withoutTokens = text.replace(/(?<=x-amz-security-token: ?|bearer )[\w+/=.~-]{20,}/gi, '[key]');
  return secretsIn(apiKey)
    .filter((secret) => secret.length >= 8)
    .reduce((safe, secret) => safe.replaceAll(secret, '[key]'), withoutTokens);
}

function retryAfterMs({ headers, body }: ErrorAnswer): number | undefined {
  const after =
    headers['retry-after'] ?? /retryDelay\W+([\d.]+)s/.exec(JSON.stringify(body ?? ''))?.[1] ?? '';
  const wait = [
    Number.parseFloat(headers['retry-after-ms'] ?? ''),
    /^[\d.]+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now(),
  ].find((ms) => ms >= 0);
  return wait === undefined ? undefined : Math.ceil(wait);
}
