// Stores a genuine delivery, and says what became of it.
import { createHash } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { FORGES } from '@/lib/protocol/forge';
import type { Topic } from '@/lib/protocol/webhook';
import { headOf } from '@/lib/text/cut';
import type { Database } from '@/server/db/database';
import type { Forge, ForgeEvent } from '@/server/features/forge';
import type { Dispatcher } from './dispatcher';
import { hasNewer, outcomesOf, storeDelivery, updateWebhook, type WebhookRow } from './queries';

/** Gitea waits five seconds for the answer, and the others ten. */
const ANSWER_WITHIN_MS = 1000;

const TOPIC_OF: Record<ForgeEvent['kind'], Topic | undefined> = {
  ping: undefined,
  other: undefined,
  pull: 'pull',
  issue: 'issue',
  comment: 'comment',
  review: 'review',
  check: 'checks',
  push: 'branch',
};

const LATE = 'It came after a newer one. Berth goes by the present state.';
const REPEATED = 'This delivery has come before.';

export interface Arrival {
  webhook: WebhookRow;
  forge: Pick<Forge, 'kind' | 'repository'>;
  event: ForgeEvent;
  body: Buffer;
}

export async function receive(database: Database, dispatcher: Dispatcher, arrival: Arrival): Promise<string> {
  const { webhook, forge, event, body } = arrival;
  const { projectId } = webhook;
  const { target, action, commit, branch, repository = forge.repository, updatedAt: changedAt } = event;
  const isForeign = repository.toLowerCase() !== forge.repository.toLowerCase();
  const topic = isForeign ? undefined : TOPIC_OF[event.kind];
  const listeners = topic ? dispatcher.listenersOf(projectId, topic).map(({ name }) => name) : [];
  const about = topic && target && `${target.kind} ${target.number}`;

  function noteOf(): string | undefined {
    if (isForeign) return `It is from ${headOf(repository, 200)}, not ${forge.repository}.`;
    if (event.kind === 'ping') return 'The webhook works.';
    if (listeners.length === 0) return 'Nothing here needs this event.';
    return about && changedAt && hasNewer(database, projectId, about, changedAt) ? LATE : undefined;
  }

  const { id, note, repeats } = database.transaction(() => {
    const heardTopics = [...new Set([...webhook.heardTopics, ...(topic ? [topic] : [])])];
    // After a rename every delivery is foreign, while git and the API still redirect. Polling then takes over.
    updateWebhook(database, projectId, { heardAt: isForeign ? null : new Date().toISOString(), heardTopics });
    const delivery = {
      projectId,
      digest: createHash('sha256').update(body).digest('hex'),
      event: headOf(event.name, 100),
      subject: subjectOf(arrival),
      note: noteOf(),
      hint: topic && { topic, action, commit, branch, ...(target && { [target.kind]: target.number }) },
      target: about,
      changedAt,
    };
    return storeDelivery(database, delivery, listeners);
  });

  // The forge shows the answer in its own list of deliveries, so what is quickly done goes into it.
  const waiting = outcomesOf(database, id).filter(({ status }) => status === 'waiting');
  const names = waiting.map(({ listener }) => listener);
  await Promise.race([
    dispatcher.deliver(projectId, names),
    delay(ANSWER_WITHIN_MS, undefined, { ref: false }),
  ]);
  const heard = outcomesOf(database, id).filter(({ listener }) => names.includes(listener));
  const said = [repeats > 0 ? REPEATED : note, ...heard.map(({ detail }) => detail)];
  return said.filter(Boolean).join(' ') || 'The delivery is stored.';
}

function subjectOf({ forge, event: { target, title = '', branch, commit } }: Arrival): string | undefined {
  const sign = target?.kind === 'pull' ? FORGES[forge.kind].sign : '#';
  const subject = target ? `${sign}${target.number} ${title}`.trim() : (branch ?? commit?.slice(0, 8));
  return subject && headOf(subject, 300);
}
