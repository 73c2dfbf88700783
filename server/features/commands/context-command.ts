import type { ContextPart, OutputOf, Share } from '@/lib/protocol/commands';
import type { ToolSpec } from '@/lib/protocol/content';
import { MAIN_AGENT } from '@/lib/protocol/events';
import type { LoadedInstruction } from '@/lib/protocol/knowledge';
import { summaryThreshold } from '@/server/agent/compaction/make-room';
import { stillTold } from '@/server/agent/reminders';
import type { AgentState } from '@/server/agent/state';
import type { Database } from '@/server/db/database';
import { inPrompt, INSTRUCTIONS_KIND, instructionsIn } from '@/server/features/instructions';
import type { ModelMessage } from '@/server/model/model';
import type { Models } from '@/server/model/models';
import { estimateTokens } from '@/server/model/tokens';
import type { AgentView } from '@/server/session/agent-runner';
import type { Command } from '@/server/session/command';

type Part = OutputOf<'context'>['parts'][number];

const TEXTS = 'Messages and reminders';

export function context(database: Database, models: Models): Command {
  return {
    name: 'context',
    description: "Show what fills the model's window",
    async answer({ session }) {
      const agent = session.agents.main;
      const { history, compaction, configuration } = agent.state;
      const { name: model, contextTokens: window } = models.describe(session.row);
      const { system, tools } = configuration ?? (await unfrozen(agent, window));
      const part = (name: ContextPart, shares: Share[]): Part => summed(name, shares, compaction.density);
      const frozen = promptShares(instructionsIn(system), inPrompt(database, session.id, MAIN_AGENT) ?? []);
      const later = reminderShares(agent.state);
      const withoutLater = later.map(({ tokens }) => ({ name: TEXTS, tokens: -tokens }));
      const parts = [
        part('system', [{ name: 'Prompt', tokens: estimateTokens([system]) - total(frozen) }]),
        part('tools', toolShares(tools, false)),
        part('instructions', [...frozen, ...later]),
        part('mcp', toolShares(tools, true)),
        part('history', [...history.messages.flatMap(messageShares), ...withoutLater]),
      ];
      return {
        output: { kind: 'context', model, window, summaryAt: Math.round(summaryThreshold(window)), parts },
      };
    },
  };
}

async function unfrozen(agent: AgentView, window: number): Promise<{ system: string; tools: ToolSpec[] }> {
  const { systemPrompt, tools } = await agent.offer(window);
  return { system: await systemPrompt(), tools };
}

function total(shares: Share[]): number {
  return shares.reduce((sum, { tokens }) => sum + tokens, 0);
}

/** Adds up shares of one name, in the endpoint's tokens, largest first. */
function summed(part: ContextPart, rough: Share[], density: number): Part {
  const sums = new Map<string, number>();
  for (const { name, tokens } of rough) sums.set(name, (sums.get(name) ?? 0) + tokens);
  const shares = Array.from(sums, ([name, tokens]) => ({ name, tokens: Math.round(tokens * density) }));
  return { part, tokens: total(shares), shares: shares.sort((a, b) => b.tokens - a.tokens) };
}

/** The section's tokens, divided among its sources by their length. */
function promptShares(section: string, sources: LoadedInstruction[]): Share[] {
  const each =
    estimateTokens([section]) / (sources.reduce((sum, { characters }) => sum + characters, 0) || 1);
  return sources.map(({ path, layer, characters }) => ({ name: path ?? layer, tokens: characters * each }));
}

/** Those that came later, such as a folder's, are part of the history. */
function reminderShares(state: AgentState): Share[] {
  return [...state.reminders.values()]
    .filter(({ kind }) => kind.startsWith(INSTRUCTIONS_KIND) && stillTold(state, kind))
    .map(({ kind, text }) => ({
      name: kind.slice(INSTRUCTIONS_KIND.length).replace(/^\//, ''),
      tokens: estimateTokens([text]),
    }));
}

/** An MCP server's tools count together. */
function toolShares(tools: ToolSpec[], ofMcp: boolean): Share[] {
  return tools
    .filter(({ name }) => name.startsWith('mcp__') === ofMcp)
    .map((tool) => ({
      name: tool.name.split('__')[ofMcp ? 1 : 0] ?? tool.name,
      tokens: estimateTokens(tool),
    }));
}

function messageShares(message: ModelMessage): Share[] {
  if (message.role === 'assistant') return [{ name: 'Replies and calls', tokens: estimateTokens(message) }];
  return message.content.map((block) => ({
    name: { text: TEXTS, image: 'Images', tool_result: 'Tool results' }[block.type],
    tokens: estimateTokens([block]),
  }));
}
