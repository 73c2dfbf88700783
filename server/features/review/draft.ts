import { MAIN_AGENT } from '@/lib/protocol/events';
import { eventsOfTypes } from '@/server/db/events';
import { redactorFor } from '@/server/secrets/scanner';
import type { SecretStores } from '@/server/secrets/stored-secrets';
import type { Changes } from './changes';
import type { Draft } from './compose';
import { submittedIn } from './submit-review';

interface Source {
  sessionId: string;
  projectId: string;
  changes: Changes;
}

/** What the session's reviewer submitted, with secrets taken out as they are for a shared transcript. */
export async function draftOf(
  stores: SecretStores,
  { sessionId, projectId, changes }: Source,
): Promise<Draft> {
  const events = eventsOfTypes(stores.database, sessionId, ['tool.finished']);
  const review = submittedIn(events.filter(({ agentId }) => agentId === MAIN_AGENT));
  if (!review) throw new Error('The session no longer holds a review.');
  const read = events.flatMap((event) =>
    event.type === 'tool.finished' && event.details?.kind === 'diff-page' ? event.details.finished : [],
  );

  const redactor = redactorFor(stores, projectId);
  await redactor.learn([review.summary, ...review.findings.map(({ comment }) => comment)].join('\n'));
  return {
    review: {
      ...review,
      summary: redactor.redact(review.summary),
      findings: review.findings.map((one) => ({ ...one, comment: redactor.redact(one.comment) })),
    },
    sessionId,
    link: `${stores.settings.publicUrl}/sessions/${sessionId}`,
    coverage: { read: new Set(read).size, total: (await changes.list()).total },
  };
}
