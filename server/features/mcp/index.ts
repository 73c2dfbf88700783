import type { Core, SharedFeature } from '@/server/feature';
import { Mcp } from './mcp';
import { mcpRoutes } from './routes';

export type { Mcp } from './mcp';

/** The tools of MCP servers. */
export function mcpFeature(core: Core): SharedFeature<Mcp> {
  const mcp = new Mcp(core);
  return { service: mcp, extensions: [mcp], routes: mcpRoutes({ ...core, mcp }) };
}
