import { parseMcpName } from '@/lib/protocol/mcp';

/** `mcp__docs__get_page` reads "docs: get page". Gives nothing for any other tool. */
export function mcpLabel(name: string): string | undefined {
  const parts = parseMcpName(name);
  return parts && `${parts.server}: ${parts.tool.replace(/[_-]+/g, ' ').trim()}`;
}

export const FOR_NO_PROJECT = 'No project is chosen, so nobody will get this server.';
