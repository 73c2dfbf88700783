// A model that goes round in circles: within one reply, or from step to step.
import { NO_USAGE, type ReplyBlock } from '@/lib/protocol/content';
import { headOf } from '@/lib/text/cut';
import type { Model } from '@/server/model/model';
import { type Reminder, TurnFailure } from './agent';
import type { AgentState } from './state';

/** How long a stretch must repeat exactly. A code block may hold an honest table of zeros, so it gets far longer. */
const LOOP_CHARS = { prose: 3000, code: 20_000 };
/** A model with such a window is weak and often slow, so it is stopped sooner, and in a call's input too. */
const WEAK = { window: 65_536, loopShare: 1 / 8 };
const MIN_ROUNDS = 5;
const MAX_ROUND_CHARS = 4000;
const PROBE_CHARS = 500;

/** Where the text would end after one round, if its end is a loop. */
export function loopStart(text: string, least = LOOP_CHARS): number | undefined {
  if (text.length < least.prose) return undefined;
  const recent = text.slice(-MAX_ROUND_CHARS - PROBE_CHARS);
  const earlier = recent.slice(0, -1).lastIndexOf(recent.slice(-PROBE_CHARS));
  if (earlier === -1) return undefined;
  const round = recent.length - PROBE_CHARS - earlier;
  let start = text.length - round;
  while (start > 0 && text[start - 1] === text[start - 1 + round]) start -= 1;
  const inCode = text.slice(0, start + round).split('```').length % 2 === 0;
  const needed = Math.max(least[inCode ? 'code' : 'prose'], round * MIN_ROUNDS);
  return text.length - start >= needed ? start + round : undefined;
}

/** Ends a reply that loops, with the stop reason `repetition` and the text up to the loop. */
export function withoutLoops(model: Model): Model {
  const isWeak = model.contextTokens <= WEAK.window;
  const chars = model.contextTokens * WEAK.loopShare;
  const least = isWeak ? { prose: Math.min(chars, LOOP_CHARS.prose), code: chars } : LOOP_CHARS;
  return {
    ...model,
    async reply(request, options) {
      const looping = new AbortController();
      let streamed = { text: '', thinking: '', input: '' };
      let unchecked = 0;
      let usage = NO_USAGE;
      const watch = (kind: keyof typeof streamed, text: string): void => {
        if (looping.signal.aborted) return;
        streamed[kind] += text;
        unchecked += text.length;
        if (unchecked < PROBE_CHARS / 2) return;
        unchecked = 0;
        const end = loopStart(streamed[kind], kind === 'input' ? { prose: chars, code: chars } : least);
        if (end === undefined) return;
        streamed[kind] = headOf(streamed[kind], end);
        looping.abort();
      };
      try {
        return await model.reply(request, {
          ...options,
          signal: AbortSignal.any([options.signal, looping.signal]),
          onDelta(delta) {
            if (looping.signal.aborted) return;
            options.onDelta?.(delta);
            if (delta.kind === 'tool') streamed.input = '';
            else watch(delta.kind, delta.text);
          },
          onInput: isWeak ? (json) => watch('input', json) : undefined,
          onRetry(retry) {
            streamed = { text: '', thinking: '', input: '' };
            usage = NO_USAGE;
            options.onRetry?.(retry);
          },
          onUsage(billed) {
            usage = billed;
            options.onUsage?.(billed);
          },
        });
      } catch (error) {
        if (!looping.signal.aborted || options.signal.aborted) throw error;
        const content: ReplyBlock[] = [{ type: 'text', text: streamed.text }];
        return { content, stopReason: 'repetition', usage };
      }
    },
  };
}

const FAILURES = { warned: 3, paused: 6 };
const SAME_RESULTS = { warned: 5, paused: 10 };
export const repeating: Reminder = ({ repeatedFailures, pastSteps }) => {
  if (repeatedFailures === FAILURES.warned)
    return {
      kind: 'repeating',
      text:
        `The same call has now failed ${repeatedFailures} times in a row. ` +
        'Read its error, work out the cause, and change your approach, or tell the user what blocks you. ' +
        'If you keep repeating it, the turn is paused.',
    };
  if (repeatedFailures > FAILURES.warned || pastSteps.at(-1)?.times !== SAME_RESULTS.warned) return undefined;
  const text =
    `You have made this call ${SAME_RESULTS.warned} times and got the same result each time. ` +
    'Do not make it again. Use that result and take the next step, or give your answer. ' +
    `If you are waiting for something, put \`sleep\` in the command.`;
  return { kind: 'repeating', text };
};

export function throwIfStuck({ repeatedFailures, pastSteps }: AgentState): void {
  const times = pastSteps.at(-1)?.times ?? 0;
  const cause =
    (repeatedFailures >= FAILURES.paused && `failed ${repeatedFailures} times in a row`) ||
    (times >= SAME_RESULTS.paused && `gave the same result ${times} times`);
  if (cause) throw new TurnFailure('repeating', `The agent was paused after the same call ${cause}.`);
}
