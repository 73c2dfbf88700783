// The two chores that a turn waits for: a question about a page, and one about a file.
import { textOf } from '@/lib/protocol/content';
import { messageOf } from '@/lib/protocol/errors';
import { asMaterial } from '@/lib/text/material';
import { askOnce, type Chore } from '@/server/model/ask-once';
import type { Model } from '@/server/model/model';
import { failFast } from '@/server/model/retries';
import { prompt } from '@/server/platform/prompts';

const LIMIT_MS = 60_000;
/** Beyond 100,000 tokens the default small model costs five times as much. */
const MAX_TOKENS = 80_000;
/** Fewer than in prose, since code, numbers and Chinese are denser. */
const BYTES_PER_TOKEN = 3;

/** The session's small model, and where its calls are metered. */
export interface Consultant {
  model: () => Model;
  record: Chore['record'];
  /** Hides the project's secrets. */
  mask: (text: string) => string;
}

export type Consultation = { answer: string; model: string } | { failure: string };

/** How many bytes of a document it can take. The other half of its window is for the answer, and for error. */
export function roomOf({ model }: Consultant): number {
  return Math.floor(Math.min(model().contextTokens / 2, MAX_TOKENS) * BYTES_PER_TOKEN);
}

/** Rejects only when the signal aborts. */
export async function consult(
  consultant: Consultant,
  { source, document, question }: { source: string; document: string; question: string },
  signal: AbortSignal,
): Promise<Consultation> {
  const model = consultant.model();
  const text = `The document is ${source}.\n\n${asMaterial(consultant.mask(document))}\n\nQuestion: ${question}`;
  const late = AbortSignal.timeout(LIMIT_MS);
  const chore = { record: consultant.record, signal: AbortSignal.any([signal, late]), onRetry: failFast };
  const failed = (cause: string): Consultation => ({
    failure: `The small model could not answer, so this is the text itself. ${cause.replace(/\s+/g, ' ')}`,
  });
  try {
    const { content, stopReason } = await askOnce(model, { system: prompt('consultant'), text }, chore);
    const answer = textOf(content).trim();
    if (stopReason !== 'end_turn') return failed(`Its reply ended with ${stopReason}.`);
    return answer ? { answer, model: model.name } : failed('Its reply was empty.');
  } catch (error) {
    signal.throwIfAborted();
    return failed(late.aborted ? `It took over ${LIMIT_MS / 1000} seconds.` : messageOf(error));
  }
}
