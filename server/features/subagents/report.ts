import { isToolCall, textOf } from '@/lib/protocol/content';
import type { EventOf, SessionEvent } from '@/lib/protocol/events';
import { tailOf } from '@/lib/text/cut';
import { isFlawed, isUnfinished } from '@/server/agent/stop-reasons';
import { neverStarted } from '@/server/agent/turn';
import type { ToolResult } from '@/server/tools/tool';

const MAX_NOTES_CHARS = 8000;
const MAX_PATHS = 100;

type Reply = EventOf<'model.replied'>;

/** What a subagent's starter gets: the report, or why there is none and what there is instead. */
export function reportOf(events: SessionEvent[], maxSteps = Infinity): ToolResult {
  const replies = events.filter((event) => event.type === 'model.replied');
  const end = events.findLast((event) => event.type === 'turn.ended');
  const outOfSteps =
    replies.length > maxSteps &&
    `The subagent used all of its ${maxSteps} steps, so its work may be incomplete.`;
  const finished = end?.outcome === 'finished' || end?.error?.code === 'step_limit';
  const report = finished && closingText(replies);
  if (report) return { content: paragraphs(outOfSteps, report, outOfSteps && edits(events)) };

  const cause = finished ? outOfSteps || 'The subagent ended without a report.' : whyUnfinished(end);
  const text = tailOf(paragraphs(...replies.map(({ content }) => textOf(content).trim())), MAX_NOTES_CHARS);
  return {
    content: paragraphs(cause, text && `What it wrote along the way:\n\n${text}`, edits(events)),
    isError: true,
  };
}

/** A long report may have been cut off, and come in several replies. */
function closingText(replies: Reply[]): string {
  const before = replies
    .slice(0, -1)
    .findLastIndex(
      ({ stopReason, content }) =>
        !isUnfinished(stopReason) || isFlawed(stopReason) || content.some(isToolCall),
    );
  return textOf(replies.slice(before + 1).flatMap(({ content }) => content)).trim();
}

function whyUnfinished(end: EventOf<'turn.ended'> | undefined): string {
  if (end?.outcome === 'interrupted') return 'The user stopped the subagent before it finished.';
  const cause = end?.error?.message ?? neverStarted('the server restarted');
  return `The subagent did not finish. ${cause}`;
}

function edits(events: SessionEvent[]): string {
  const paths = events.flatMap((event) =>
    event.type === 'tool.finished' && event.details?.kind === 'diff' ? [event.details.path] : [],
  );
  const listed = [...new Set(paths)].slice(0, MAX_PATHS).join('\n');
  return listed && `It edited these files, and its commands may have changed others:\n${listed}`;
}

function paragraphs(...texts: (string | false)[]): string {
  return texts.filter(Boolean).join('\n\n');
}
