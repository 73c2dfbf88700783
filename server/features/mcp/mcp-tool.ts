import { messageOf } from '@/lib/protocol/errors';
import type { McpTool } from '@/lib/protocol/mcp';
import { prompt } from '@/server/platform/prompts';
import { defineTool, type Tool, ToolFailure } from '@/server/tools/tool';
import { touchesOfServer } from './definition';
import { exactInput, markArguments } from './exact-numbers';
import { toToolResult } from './results';
import type { SessionServer } from './session-server';

const made = new WeakMap<McpTool, Tool>();

export function toolsOf(server: SessionServer): Tool[] {
  return (server.list.current?.tools ?? []).map((listed) => {
    const tool = made.get(listed) ?? mcpTool(server, listed);
    made.set(listed, tool);
    return tool;
  });
}

function mcpTool(server: SessionServer, { original, input_schema: inputSchema, ...listed }: McpTool): Tool {
  return defineTool({
    ...listed,
    // The server checks the rest. A validator compiled from its schema would run its patterns on Berth's host.
    input: exactInput,
    inputSchema,
    touches: () => touchesOfServer(server.definition),
    async run(input, context) {
      const marked = markArguments(input, inputSchema);
      const { result, notes } = await server.call(original, marked, context).catch((error: unknown) => {
        if (context.signal.aborted) throw error;
        throw new ToolFailure(
          prompt('mcp/failed', { server: server.definition.name, cause: messageOf(error) }),
        );
      });
      return toToolResult(result, notes, context);
    },
  });
}
