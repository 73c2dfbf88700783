/**
 * What a stop reason means for the reply:
 * - `complete`: keep it and run its calls. Reasons that Berth does not know count as this.
 * - `paused`: keep it and ask again with nothing added.
 * - `cut`: keep the text, run no call, and ask the model to go on.
 * - `flawed`: keep the text, run no call, and tell the model what to do better (`flaws.ts`).
 * - `void`: keep nothing and ask again.
 * - `refused`: keep nothing and give up.
 * - `overflowed`: keep the text, run no call, summarise the history, and ask the model to go on.
 */
export type Ending = 'complete' | 'paused' | 'cut' | 'flawed' | 'void' | 'refused' | 'overflowed';

/** `malformed_call` is an endpoint's verdict. The others are Berth's own, stored in place of the endpoint's reason. */
const FLAWED = ['call_as_text', 'malformed_call', 'empty', 'repetition'] as const;
export type FlawedReason = (typeof FLAWED)[number];

/** Berth's own, for a complete reply whose calls were dropped. */
export const OUT_OF_STEPS = 'out_of_steps';

const ENDINGS = new Map<string, Ending>([
  ['pause_turn', 'paused'],
  ['max_tokens', 'cut'],
  ['server_timeout', 'cut'],
  ['compaction', 'cut'],
  ['schema_enforcement_failed', 'void'],
  ['refusal', 'refused'],
  ['model_context_window_exceeded', 'overflowed'],
]);

export function endingOf(stopReason: string): Ending {
  return isFlawed(stopReason) ? 'flawed' : (ENDINGS.get(stopReason) ?? 'complete');
}

export function isFlawed(stopReason: string): stopReason is FlawedReason {
  return FLAWED.some((reason) => reason === stopReason);
}

export function isUnfinished(stopReason: string): boolean {
  const ending = endingOf(stopReason);
  return ending !== 'complete' && ending !== 'refused';
}
