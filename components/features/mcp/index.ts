import type { Feature } from '@/components/platform/feature';
import { mcpTool } from './mcp-tool';
import { SessionServers } from './session-servers';

export { McpTab } from './mcp-tab';
export { mcpLabel } from './mcp-tool';

export const mcpFeature = {
  tools: mcpTool,
  slots: { statusBar: [SessionServers] },
} satisfies Feature;
