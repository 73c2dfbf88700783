// A session's title: at first the start of its first message, and then what the small model makes of that.
import { type EventOf, MAIN_AGENT } from '@/lib/protocol/events';
import { cutMiddle } from '@/lib/text/cut';
import type { Models } from '@/server/model/models';
import { type Session, titleFrom } from '@/server/session/session';
import { doChore, inBackground, LINE_CHARS, oneLine } from './chore';

/** Leaves alone a title that a person has chosen. Returns the function that ends it. */
export function writeTitle(models: Models, session: Session, signal: AbortSignal): () => void {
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
