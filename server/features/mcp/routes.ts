import { mcpServer, mcpServerDraft, mcpServerList, sessionMcp } from '@/lib/protocol/mcp';
import { defineRoute, type Route } from '@/server/http/route';
import type { Sessions } from '@/server/session/sessions';
import type { Mcp } from './mcp';

export function mcpRoutes({ mcp, sessions }: { mcp: Mcp; sessions: Sessions }): Route[] {
  return [
    defineRoute('get', '/mcp-servers', {
      summary: 'List the MCP servers that admins provide',
      access: 'admin',
      response: mcpServerList,
      handle: () => ({ servers: mcp.admin.list() }),
    }),
    defineRoute('post', '/mcp-servers', {
      summary: 'Provide an MCP server to some projects, or all',
      access: 'admin',
      body: mcpServerDraft,
      response: mcpServer,
      status: 201,
      handle: ({ body, user }) => mcp.admin.save(body, user),
    }),
    defineRoute('put', '/mcp-servers/{id}', {
      summary: "Replace an MCP server's settings",
      description: 'A secret of `null` keeps its stored value, unless the host or the program changes.',
      access: 'admin',
      body: mcpServerDraft,
      response: mcpServer,
      handle: ({ params, body, user }) => mcp.admin.save(body, user, params.id),
    }),
    defineRoute('delete', '/mcp-servers/{id}', {
      summary: 'Remove an MCP server, also from running sessions',
      access: 'admin',
      handle: ({ params, user }) => mcp.admin.remove(params.id, user),
    }),
    defineRoute('get', '/sessions/{id}/mcp-servers', {
      summary: "List a session's MCP servers, with their state and tools",
      access: 'session:view',
      response: sessionMcp,
      async handle({ params }) {
        const session = sessions.get(params.id);
        const { servers, ...rest } = await mcp.describe(session);
        const secrets = session.log.mask.secrets();
        // A failure quotes what the server printed.
        const shown = servers.map((one) => ({ ...one, failure: one.failure && secrets.mask(one.failure) }));
        return { ...rest, servers: shown };
      },
    }),
    defineRoute('post', '/sessions/{id}/mcp-servers/{name}/restart', {
      summary: 'Start an MCP server anew, and give the agent the tools that it then lists',
      access: 'session:drive',
      status: 202,
      handle: ({ session, params }) => mcp.restart(sessions.get(session.id), params.name),
    }),
  ];
}
