import { setImmediate } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { MAIN_AGENT, type SessionEvent } from '@/lib/protocol/events';
import { type SharedItem, sharedItem } from '@/lib/protocol/shared-items';
import { type ShareContent, type Snapshot, type TranscriptHead, transcriptHead } from '@/lib/protocol/shares';
import { stringsIn } from '@/lib/text/strings-in';
import { type Item, itemKey, seqOf, type ToolItem } from '@/lib/transcript/items';
import { rewoundBy } from '@/lib/transcript/rewound';
import { EMPTY_TRANSCRIPT, foldEvents } from '@/lib/transcript/transcript';
import type { Database } from '@/server/db/database';
import { eventsOfTypes } from '@/server/db/events';
import type { SessionRow } from '@/server/db/sessions';
import { listTeammates } from '@/server/db/team';
import { readPlan } from '@/server/features/plans';
import { pageBefore } from '@/server/log/pages';
import { Refusal } from '@/server/platform/refusal';
import { learnAssignments, learnEnvFile, namesEnvFile } from '@/server/secrets/env-files';
import type { Redactor } from '@/server/secrets/redactor';
import { mapText } from '@/server/secrets/text-fields';
import { learnFromCall, withoutEnvContents } from './env-calls';
import { shownItems } from './shown-items';

/** Others get the server's attention after so many events have been read. */
const BATCH_EVENTS = 100;

interface Source {
  database: Database;
  session: SessionRow;
  upTo: number;
  /** The start of the log, which is searched for secrets and not shown. */
  withheld?: { upTo: number; why: string };
}

/** A session's transcript as its chat shows it. */
export async function plainSnapshot(source: Source): Promise<Snapshot> {
  const batches: SharedItem[][] = [];
  const counts = countsIn(source);
  for await (const { items } of newestFirst(source))
    batches.unshift(
      shownItems(
        items.filter((item) => counts(seqOf(item))),
        { images: true },
      ),
    );
  return { ...headOf(source, counts), items: [...forewordOf(source), ...batches.flat()] };
}

/** All of the log is searched before anything is redacted, since a value may be used before it is seen to be secret. */
export async function redactedSnapshot(
  source: Source,
  { hideItems = [], hideTexts = [], images = false }: ShareContent,
  redactor: Redactor,
): Promise<Snapshot> {
  const counts = countsIn(source);
  const head = headOf(source, counts);
  for (const phrase of hideTexts) redactor.addPhrase(phrase);
  await redactor.learn(head.title);
  const batches: SharedItem[][] = [];
  for await (const { events, items } of newestFirst(source)) {
    await learnFromEvents(redactor, events);
    for (const call of callsIn(items)) {
      learnFromCall(redactor, call);
      redactor.learnFields(call.input);
    }
    const kept = items.filter((item) => counts(seqOf(item)));
    batches.unshift(shownItems(kept, { images, mask: withoutEnvContents }));
  }
  // A teammate's rows are left out, but what it read may be in its mail.
  for (const { id } of listTeammates(source.database, source.session.id)) {
    for await (const { items } of newestFirst(source, id))
      for (const call of callsIn(items)) learnFromCall(redactor, call);
  }
  batches.unshift(forewordOf(source));

  const hidden = new Set<string>(hideItems);
  if (hidden.delete('title')) head.title = 'A session';
  if (hidden.delete('plan')) head.plan = undefined;
  if (hidden.delete('todos')) head.todos = [];
  const redact = (text: string, field?: string): string => redactor.redact(withoutColours(text), field);
  const items: SharedItem[] = [];
  for (const item of batches.flat()) {
    items.push(hidden.delete(item.key) ? gap(item) : mapText(sharedItem, item, redact));
    await setImmediate();
  }
  const [unknown] = hidden;
  if (unknown) throw new Refusal(400, 'invalid_request', `The transcript has no row ${unknown} to hide.`);
  return { ...mapText(transcriptHead, head, redact), items };
}

function forewordOf({ session, withheld }: Source): SharedItem[] {
  const text =
    "A team worked in this session. This is the lead's conversation, with its mail; the teammates' own steps are not in it.";
  const notices: SharedItem[] = [];
  if (session.team) notices.push({ kind: 'notice', key: itemKey(0), level: 'info', text });
  if (withheld) notices.push({ kind: 'notice', key: itemKey(0, 1), level: 'warning', text: withheld.why });
  return notices;
}

function gap({ key }: SharedItem): SharedItem {
  return { kind: 'notice', key, level: 'info', text: 'Hidden from this share' };
}

/** The chat drops these codes, which would join a key that they split. */
function withoutColours(text: string): string {
  return text.includes('\x1b') ? stripVTControlCharacters(text) : text;
}

async function* newestFirst(
  { database, session, upTo }: Source,
  teammateId?: string,
): AsyncGenerator<{ events: SessionEvent[]; items: readonly Item[] }> {
  for (let before = upTo + 1; before > 1; await setImmediate()) {
    const { events } = pageBefore(database, session.id, before, BATCH_EVENTS, teammateId);
    yield {
      events,
      items: foldEvents({ ...EMPTY_TRANSCRIPT, agentId: teammateId ?? MAIN_AGENT }, events).items,
    };
    before = events[0]?.seq ?? 1;
  }
}

type Counts = (seq: number) => boolean;

/** Tells the events of the conversation as it stood at `upTo`, without what rewinds had taken out of it. */
function countsIn({ database, session, upTo, withheld }: Source): Counts {
  const rewinds = eventsOfTypes(database, session.id, ['session.rewound']).filter(({ seq }) => seq <= upTo);
  const isRewound = rewoundBy(rewinds.filter((event) => event.type === 'session.rewound'));
  return (seq) => seq > (withheld?.upTo ?? 0) && seq <= upTo && !isRewound(seq);
}

function headOf({ database, session }: Source, counts: Counts): TranscriptHead {
  const { versions, rounds } = readPlan(database, session.id);
  const version = versions.findLast(({ seq }) => counts(seq));
  const approved = rounds.some(
    ({ decision }) =>
      decision?.outcome === 'approved' &&
      counts(decision.seq) &&
      decision.planVersion === version?.planVersion,
  );
  const updates = eventsOfTypes(database, session.id, ['todos.updated']);
  const updated = updates.findLast(({ seq, agentId }) => agentId === MAIN_AGENT && counts(seq));
  return transcriptHead.parse({
    title: session.title ?? 'Untitled session',
    plan: version && { text: version.text, approved },
    todos: updated?.type === 'todos.updated' ? updated.todos : [],
  });
}

/** Events hold more than their rows, such as the text of a mentioned file, and the model may repeat it. */
async function learnFromEvents(redactor: Redactor, events: SessionEvent[]): Promise<void> {
  const texts = events.map((event) => withoutColours(stringsIn(event).join('\n')));
  await redactor.learn(texts.join('\n'));
  for (const text of texts.filter(namesEnvFile)) learnAssignments(redactor, text);
  for (const event of events) {
    const selection = event.type === 'message.delivered' ? event.selection : undefined;
    if (selection && namesEnvFile(selection.path)) learnEnvFile(redactor, selection.text);
  }
}

function callsIn(items: readonly Item[]): ToolItem[] {
  return items.flatMap((item) =>
    item.kind === 'tool' ? [item, ...callsIn(item.subagent?.items ?? [])] : [],
  );
}
