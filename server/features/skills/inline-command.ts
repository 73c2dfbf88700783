import { textOf } from '@/lib/protocol/content';
import { newId } from '@/server/platform/ids';
import type { AgentPlace } from '@/server/session/extension';
import { runSideCall } from '@/server/session/side-call';
import { bash } from '@/server/tools/bash';

/** The ids of these calls start with it. */
export const INLINE_CALL = 'inline_';

/** Runs a skill's command as a Bash call of the agent. Hooks guard it too, since the agent may choose its arguments. */
export async function runInlineCommand(
  command: string,
  place: AgentPlace,
  signal: AbortSignal,
): Promise<{ output: string; failed: boolean }> {
  const call = {
    id: INLINE_CALL + newId(),
    tool: bash,
    input: { command },
    beforeCall: place.reviewSideCall,
  };
  const { content, isError } = await runSideCall(call, place, signal);
  return { output: textOf(content), failed: isError };
}
