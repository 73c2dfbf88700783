// Which agents get the tools that reach the forge.
import { MAIN_AGENT } from '@/lib/protocol/events';
import { forgeOf } from '@/server/features/forge';
import { logger } from '@/server/platform/logger';
import type { Extension } from '@/server/session/extension';
import type { Tool } from '@/server/tools/tool';
import type { ToolServices } from './caller';
import { readTool } from './read-tool';
import { openTool, pushTool, replyTool } from './write-tools';

export function forgeTools(services: ToolServices): Extension {
  const read = readTool(services);
  const all = [read, pushTool(services), openTool(services), replyTool(services)];
  return {
    name: 'pull-requests',
    stage: 'tools',
    needsTrust: true,
    tools: all,
    attach({ row }) {
      services.pullRequests
        .discover(row)
        .catch((error: unknown) => logger.error({ err: error }, "A session's branch could not be looked up"));
      return undefined;
    },
    contribute({ session, agentId }) {
      // Subagents and teammates report to the main agent, which alone speaks for the session.
      const own = agentId === MAIN_AGENT ? all : [read];
      let offered: Tool[] | undefined;
      return {
        // Looked up once for each message and not at each step, so a forge that is set up later still counts.
        receive(receipt) {
          offered = undefined;
          return receipt;
        },
        tools: () => (offered ??= !session.row.origin && forgeOf(services, session.row.projectId) ? own : []),
      };
    },
  };
}
