import type { ToolSpec } from '@/lib/protocol/content';
import type { PayloadOf } from '@/lib/protocol/events';
import { orAbort } from '@/server/platform/abort';
import type { Agent } from './agent';

type Reset = PayloadOf<'history.reset'>;

/** Freezes the system prompt and tools at the first request, and again after a summary or a change of tools. */
export async function configure(agent: Agent, signal: AbortSignal): Promise<void> {
  const { configuration } = agent.state;
  const tools = await orAbort(agent.tools(), signal);
  if (configuration && namesOf(configuration.tools) === namesOf(tools)) return;
  const system = await orAbort(agent.systemPrompt(), signal);
  const reset: Reset[] = configuration ? [{ type: 'history.reset', reason: 'tools_changed' }] : [];
  agent.record(...reset, { type: 'agent.configured', system, tools });
}

function namesOf(tools: ToolSpec[]): string {
  return tools
    .map(({ name }) => name)
    .sort()
    .join();
}
