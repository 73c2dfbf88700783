import { z } from 'zod';
import { isToolCall, textOf } from '@/lib/protocol/content';
import type { EventOf, SessionEvent } from '@/lib/protocol/events';
import { cutLine, headOf, tailOf } from '@/lib/text/cut';
import { isFlawed, isUnfinished } from '@/server/agent/stop-reasons';
import { neverStarted } from '@/server/agent/turn';
import type { Database } from '@/server/db/database';
import { findAgentStart } from '@/server/db/events';
import { prompt } from '@/server/platform/prompts';
import type { Session } from '@/server/session/session';
import { lenientObject } from '@/server/tools/lenient';
import { defineTool, type Tool, ToolFailure, type ToolResult } from '@/server/tools/tool';
import { findType, GENERAL, profileOf, type SubagentType } from './types';

const MAX_DESCRIPTION_CHARS = 120;
const MAX_LISTING_CHARS = 12_000;
const MAX_PURPOSE_CHARS = 1000;

/** The model learns of an `unlisted` type from the command that needs it. */
export function agentTool(
  database: Database,
  session: Session,
  types: SubagentType[],
  unlisted: SubagentType[],
): Tool {
  const all = [...unlisted, ...types];
  const { agents, log } = session;
  const rejoin = async (agentId: string, signal: AbortSignal): Promise<ToolResult> => {
    await agents.runToEnd(agentId);
    // The server is stopping. The call stays open, and is taken up at the next start.
    if (log.activity.agentsInTurn.includes(agentId)) signal.throwIfAborted();
    return reportOf(log.eventsOf(agentId), findAgentStart(database, session.id, agentId)?.profile.maxSteps);
  };

  return defineTool({
    name: 'Agent',
    description: prompt('subagents/agent-tool', { types: listing(types) }),
    input: lenientObject({
      description: z.string().describe('3 to 6 words, shown to the user'),
      prompt: z.string().refine((text) => text.trim() !== '', 'say what the subagent should do'),
      // The spelling is settled before the call is judged, so that none slips past an `Agent(name)` rule.
      subagent_type: z
        .string()
        .overwrite((name) => findType(all, name)?.name ?? name)
        .optional(),
    }),
    // The call itself changes nothing, and each call of the subagent is judged in its turn.
    readOnly: true,
    suits: ['review'],
    lasting: true,
    touches: ({ subagent_type = GENERAL }) => ({ reaches: 'session', argument: subagent_type }),
    async run({ description, prompt: task, subagent_type: name = GENERAL }, { agentId, callId, signal }) {
      const type = findType(all, name);
      if (!type) {
        const names = types.map((known) => known.name).join(', ');
        throw new ToolFailure(
          `There is no subagent type named "${cutLine(name, 100)}". The types are: ${names}.`,
        );
      }
      const label = headOf((description.trim() || task.trim()).replace(/\s+/g, ' '), MAX_DESCRIPTION_CHARS);
      return rejoin(
        agents.start({ starterId: agentId, callId, profile: profileOf(type, label), task }),
        signal,
      );
    },
    rejoin,
  });
}

function listing(types: SubagentType[]): string {
  const share = Math.min(MAX_PURPOSE_CHARS, Math.floor(MAX_LISTING_CHARS / types.length));
  return types
    .map(({ name, purpose }) => `- ${name}: ${headOf(purpose, share)}${purpose.length > share ? '…' : ''}`)
    .join('\n');
}

const MAX_NOTES_CHARS = 8000;
const MAX_PATHS = 100;

type Reply = EventOf<'model.replied'>;

/** What a subagent's starter gets: the report, or why there is none and what there is instead. */
function reportOf(events: SessionEvent[], maxSteps = Infinity): ToolResult {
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
