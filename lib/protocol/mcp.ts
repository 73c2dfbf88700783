import { z } from 'zod';
import { toolSpec } from './content';
import { pastedSecret } from './pasted-secret';

/** Reads `mcp__server__tool`. Gives nothing for any other tool's name. */
export function parseMcpName(name: string): { server: string; tool: string } | undefined {
  const [, server, tool] = /^mcp__(.+?)__(.+)$/.exec(name) ?? [];
  return server && tool ? { server, tool } : undefined;
}

/** What a repository's server is called among the pieces that a maintainer trusts. */
export function mcpTrustName(server: string): string {
  return `mcp ${server}`;
}

const word = z
  .string()
  .max(10_000)
  .refine((text) => !text.includes('\0'), 'It cannot hold a NUL character');

export const mcpLaunch = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('stdio'),
    command: word.min(1).describe('A program in the sandbox. No shell reads it'),
    args: z.array(word).max(200).default([]),
  }),
  z.object({ type: z.enum(['http', 'sse']), url: word.min(1) }),
]);
export type McpLaunch = z.infer<typeof mcpLaunch>;

export const mcpTimeout = z.number().int().min(100).max(3_600_000);

const sharedFields = {
  name: z
    .string()
    .max(40)
    .regex(/^[a-z\d-]+(_[a-z\d-]+)*$/i, 'Use letters, digits, hyphens and single underscores'),
  launch: mcpLaunch,
  timeoutMs: mcpTimeout.optional().describe('For a call; by default two minutes'),
  projectIds: z.array(z.string()).max(10_000).nullable().describe('The projects that get it; null for all'),
};

/** A server that an admin provides. */
export const mcpServer = z.object({
  id: z.string(),
  ...sharedFields,
  secretNames: z.array(z.string()).describe('Of its variables or headers. The values are never sent back'),
});
export type McpServer = z.infer<typeof mcpServer>;
export const mcpServerList = z.object({ servers: z.array(mcpServer) });

export const mcpServerDraft = z.object({
  ...sharedFields,
  secrets: z
    .record(z.string().max(200), pastedSecret.pipe(word).nullable())
    .default({})
    .describe("A stdio server's variables, or a remote one's headers. Null keeps the stored value"),
});
export type McpServerDraft = z.infer<typeof mcpServerDraft>;

/** What a server offers, made fit for a request. */
export const mcpToolList = z.object({
  tools: z.array(
    toolSpec.extend({ original: z.string().describe("The server's own name for it"), readOnly: z.boolean() }),
  ),
  instructions: z.string().describe('On using it, for the system prompt'),
  skipped: z.array(z.string()).describe('A sentence about each tool that was left out'),
});
export type McpToolList = z.infer<typeof mcpToolList>;
export type McpTool = McpToolList['tools'][number];

export const sessionMcpServer = z.object({
  name: z.string(),
  source: z.enum(['repository', 'admin']),
  host: z.string().optional().describe('Of a remote server. Any other runs in the sandbox'),
  state: z.enum(['untrusted', 'idle', 'starting', 'running', 'failed']),
  failure: z.string().optional(),
  tools: z.array(toolSpec.pick({ name: true, description: true })).describe('As the agent has them'),
  skipped: mcpToolList.shape.skipped,
  outdated: z.boolean().describe('It now offers other tools than the agent has'),
});
export type SessionMcpServer = z.infer<typeof sessionMcpServer>;

export const sessionMcp = z.object({
  servers: z.array(sessionMcpServer),
  warnings: z.array(z.string()).describe('About their configuration'),
});
export type SessionMcp = z.infer<typeof sessionMcp>;
