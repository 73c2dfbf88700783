import { pino } from 'pino';

const MAX_CAUSES = 5;
const URL_CREDENTIALS = /(?<=:\/\/)[^\s/]+@/g;
/** What JSON.parse quotes of a text that it cannot read. */
const QUOTED_JSON = /(?:\.\.\.)?".*"(?:\.\.\.)?(?= is not valid JSON)/s;

const cleaned = (text: string): string =>
  text.replace(URL_CREDENTIALS, '…@').replace(QUOTED_JSON, 'the text');

/** Libraries hang whole requests on their errors, with keys and prompts, so only these fields are logged. */
export function loggedError(error: unknown, depth = 0): object {
  if (!(error instanceof Error)) return { type: typeof error };
  const { message, stack, cause } = error;
  return {
    type: error.constructor.name,
    code: 'code' in error && typeof error.code === 'string' ? error.code : undefined,
    message: cleaned(message),
    stack: stack && cleaned(stack),
    cause: cause === undefined || depth >= MAX_CAUSES ? undefined : loggedError(cause, depth + 1),
  };
}

/** Structured lines on standard error; standard output is for the person who started Berth. */
export const logger = pino({ base: undefined, serializers: { err: loggedError } }, process.stderr);
