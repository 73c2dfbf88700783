import { WORKSPACE } from '@/lib/protocol/sandbox';
import type { Need } from '@/server/permissions/need';
import { shellNeeds } from '@/server/permissions/shell/shell-needs';
import type { ValidCall } from '@/server/tools/tool-runner';

/** A local MCP server is a program of its own, and gets no code from the call. */
export function runsCode({ tool, input }: ValidCall): boolean {
  const touches = tool.touches(input);
  if ('command' in touches) return true;
  return 'reaches' in touches && touches.reaches === 'sandbox' && !tool.name.startsWith('mcp__');
}

/** Whether the call waits for set-up. A command that only looks at files, such as `ls` or `git log`, does not. */
export function needsSetup(call: ValidCall): boolean {
  const touches = call.tool.touches(call.input);
  if ('command' in touches) return !shellNeeds(touches.command, WORKSPACE).every(onlyLooks);
  // Before the packages are installed, every import would be reported as missing.
  return runsCode(call) || call.tool.name === 'Diagnostics';
}

function onlyLooks(need: Need): boolean {
  if (need.kind !== 'command') return need.kind === 'read';
  // A program that is yet to be installed would be taken for missing.
  return need.effect === 'reads' && !need.guardAs.some((line) => /^(which|type|command)\b/.test(line));
}
