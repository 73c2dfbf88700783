import type { ToolCall } from '@/lib/protocol/content';
import type { EventPayload, PayloadOf } from '@/lib/protocol/events';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { runCalls } from '@/server/tools/pipeline';
import type { Tool } from '@/server/tools/tool';
import type { ToolRunner } from '@/server/tools/tool-runner';
import type { AgentPlace } from './extension';

/**
 * Runs a call that no reply holds, from the workspace's root. It is confined, judged, capped and audited like one of
 * the agent's own, but its result goes to the caller and not into the history.
 */
export async function runSideCall(
  {
    id,
    tool,
    input,
    beforeCall,
  }: { id: string; tool: Tool; input: unknown } & Pick<ToolRunner, 'beforeCall'>,
  { session, agentId, sandbox, gate }: AgentPlace,
  signal: AbortSignal,
): Promise<PayloadOf<'tool.finished'>> {
  const recorded: EventPayload[] = [];
  const record = (...events: EventPayload[]): void => {
    session.log.append(agentId, events);
    recorded.push(...events);
  };
  const state = { cwd: WORKSPACE, seen: new Map() };
  const runner = { sessionId: session.id, agentId, tools: [tool], sandbox, root: WORKSPACE, state, gate };
  const call: ToolCall = { type: 'tool_use', id, name: tool.name, input };
  const recordSoon = async (events: EventPayload[]): Promise<void> => record(...events);
  await runCalls([call], { ...runner, beforeCall, record, recordSoon, show() {} }, signal);
  signal.throwIfAborted();
  const result = recorded.find((event) => event.type === 'tool.finished');
  if (!result) throw new Error(`${tool.name} gave no result.`);
  return result;
}
