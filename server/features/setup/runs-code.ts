import type { ValidCall } from '@/server/tools/tool-runner';

/** A local MCP server is a program of its own, and gets no code from the call. */
export function runsCode({ tool, input }: ValidCall): boolean {
  const touches = tool.touches(input);
  if ('command' in touches) return true;
  return 'reaches' in touches && touches.reaches === 'sandbox' && !tool.name.startsWith('mcp__');
}
