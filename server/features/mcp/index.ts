import { Mcp } from '@/server/extensions/mcp/mcp';
import type { Core, SharedFeature } from '@/server/feature';
import { mcpRoutes } from '@/server/http/routes/mcp';

/** The tools of MCP servers. */
export function mcpFeature(core: Core): SharedFeature<Mcp> {
  const mcp = new Mcp(core);
  return { service: mcp, extensions: [mcp], routes: mcpRoutes({ ...core, mcp }) };
}
