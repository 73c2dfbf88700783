import { trustedContent } from '@/server/db/schema/permissions';
import { onWrite } from '@/server/db/writes';
import type { Core, SharedFeature } from '@/server/feature';
import { Mcp } from './mcp';
import { mcpRoutes } from './routes';

export type { Mcp } from './mcp';

/** The tools of MCP servers. */
export function mcpFeature(core: Core): SharedFeature<Mcp> {
  const { database, projects, live } = core;
  const announce = live.announcer('/sessions/{id}/mcp-servers');
  const mcp = new Mcp({ ...core, announce });
  mcp.admin.onChange(announce);
  const ofProject = live.announcer('/sessions/{id}/mcp-servers', 'project:view');
  onWrite(database, trustedContent.projectId, ofProject);
  projects.onFetched(ofProject);
  return { service: mcp, extensions: [mcp], routes: mcpRoutes({ ...core, mcp }) };
}
