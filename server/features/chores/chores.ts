// The chores that nobody asks for. No turn waits for one, and one that fails leaves things as they were.
import { isToolCall, textOf } from '@/lib/protocol/content';
import { type EventOf, MAIN_AGENT } from '@/lib/protocol/events';
import { cutMiddle } from '@/lib/text/cut';
import type { Models } from '@/server/model/models';
import type { Extension } from '@/server/session/extension';
import { type Session, titleFrom } from '@/server/session/session';
import { doChore, inBackground, LINE_CHARS, oneLine } from './chore';

/** A short turn is over before a status could help. */
const STEPS_BEFORE_STATUS = 3;
const STATUS_INTERVAL_MS = 15_000;
const STEPS_SHOWN = 4;

export function chores(models: Models): Extension {
  return {
    name: 'chores',
    stage: 'tools',
    attach(session) {
      const closing = new AbortController();
      const stops = [
        writeTitle(models, session, closing.signal),
        keepStatus(models, session, closing.signal),
      ];
      return () => {
        closing.abort();
        for (const stop of stops) stop();
      };
    },
  };
}

function keepStatus(models: Models, session: Session, closing: AbortSignal): () => void {
  let turn = newTurn();

  async function note(steps: string[], signal: AbortSignal): Promise<void> {
    const text = oneLine(
      await doChore(models, session, { name: 'status', material: steps.join('\n\n') }, signal),
      LINE_CHARS,
    );
    if (text && !signal.aborted) session.log.append(MAIN_AGENT, [{ type: 'status.noted', text }]);
  }

  return session.log.subscribe((frame) => {
    if (!('seq' in frame) || frame.agentId !== MAIN_AGENT) return;
    if (frame.type === 'turn.ended') {
      turn.ended.abort();
      turn = newTurn();
    }
    if (frame.type !== 'model.replied' || !frame.content.some(isToolCall)) return;
    turn.steps = [...turn.steps, describeStep(frame)].slice(-STEPS_SHOWN);
    // A todo that is in progress already says it, for nothing.
    const said = session.log.activity.todos.some(
      ({ status, activeForm }) => status === 'in_progress' && activeForm,
    );
    if (said || turn.steps.length < STEPS_BEFORE_STATUS || Date.now() - turn.notedAt < STATUS_INTERVAL_MS)
      return;
    turn.notedAt = Date.now();
    if (models.forSession(session.row, 'small').parallel === false) return;
    inBackground(note(turn.steps, AbortSignal.any([closing, turn.ended.signal])));
  });
}

function newTurn(): { steps: string[]; notedAt: number; ended: AbortController } {
  return { steps: [], notedAt: 0, ended: new AbortController() };
}

function describeStep({ content }: EventOf<'model.replied'>): string {
  const calls = content.filter(isToolCall).slice(0, 5);
  const lines = calls.map(({ name, input }) => `${name} ${cutMiddle(JSON.stringify(input), 300)}`);
  return [cutMiddle(textOf(content), 500), ...lines].filter(Boolean).join('\n');
}

// A session's title: at first the start of its first message, and then what the small model makes of that.

/** Leaves alone a title that a person has chosen. Returns the function that ends it. */
function writeTitle(models: Models, session: Session, signal: AbortSignal): () => void {
  let wanted = false;
  let first: string | undefined;

  async function write(text: string): Promise<void> {
    const material = cutMiddle(text, 4000);
    const title = oneLine(await doChore(models, session, { name: 'title', material }, signal), LINE_CHARS);
    if (title && !signal.aborted && session.row.title === titleFrom(text)) session.rename(title);
  }

  function take({ text, content }: EventOf<'message.delivered'>): void {
    // A message that was kept from the agent, as by a hook, is kept from the title and the small model too.
    if (content?.length === 0) {
      if (session.row.title === titleFrom(text)) session.rename(null);
      return;
    }
    if (session.row.title === null) session.rename(titleFrom(text));
    if (wanted) first ??= text;
  }

  return session.log.subscribe((frame) => {
    if (!('seq' in frame) || frame.agentId !== MAIN_AGENT) return;
    if (frame.type === 'message.queued' && session.row.title === null) wanted = true;
    if (frame.type === 'message.delivered' && frame.author && frame.text.trim()) take(frame);
    if (first === undefined || (frame.type !== 'model.replied' && frame.type !== 'turn.ended')) return;
    // By the first reply the endpoint is known to work. One that does a thing at a time is left to the agent.
    const isFree =
      frame.type === 'model.replied'
        ? models.forSession(session.row, 'small').parallel !== false
        : frame.outcome === 'finished';
    if (!isFree) return;
    inBackground(write(first));
    [wanted, first] = [false, undefined];
  });
}
