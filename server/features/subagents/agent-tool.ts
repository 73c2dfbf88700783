import { z } from 'zod';
import { cutLine, headOf } from '@/lib/text/cut';
import { findAgentStart } from '@/server/db/agents';
import type { Database } from '@/server/db/database';
import { prompt } from '@/server/platform/prompts';
import type { Session } from '@/server/session/session';
import { lenientObject } from '@/server/tools/lenient';
import { defineTool, type Tool, ToolFailure, type ToolResult } from '@/server/tools/tool';
import { reportOf } from './report';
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
