import { messageOf } from '@/lib/protocol/errors';
import { MAIN_AGENT } from '@/lib/protocol/events';
import type { McpTool, SessionMcp } from '@/lib/protocol/mcp';
import { isReadOnly, type SessionPolicy } from '@/lib/protocol/permissions';
import type { Database } from '@/server/db/database';
import { lastSeqOfTypes } from '@/server/db/events';
import { findProject } from '@/server/db/projects';
import { warnOnce } from '@/server/log/warn-once';
import { callTo } from '@/server/permissions/host-decisions';
import { judge } from '@/server/permissions/judge';
import type { RuleBook } from '@/server/permissions/rule-book';
import { prompt } from '@/server/platform/prompts';
import { notFound } from '@/server/platform/refusal';
import type { Destination } from '@/server/sandbox/network/destination';
import type { Outbound } from '@/server/sandbox/network/outbound';
import type { Session } from '@/server/session/session';
import { type AgentSandbox, defineTool, type Tool, ToolFailure } from '@/server/tools/tool';
import { type Definition, hostOf, touchesOfServer } from './definition';
import { exactInput, markArguments } from './exact-numbers';
import { KeptList } from './kept-list';
import type { Configured } from './repository-servers';
import { toToolResult } from './results';
import { SessionServer } from './session-server';

export interface Services {
  database: Database;
  outbound: Outbound;
  ruleBook: RuleBook;
  /** What `describe` gives for this session has changed. */
  announce: (sessionId: string) => void;
  configured(projectId: string): Promise<Configured>;
}

/** A session's servers, kept in step with their configuration and with the session's policy. */
export class SessionServers {
  readonly #servers = new Map<string, SessionServer>();
  readonly #projectId: string;
  #policy: SessionPolicy;
  #closed = false;

  constructor(
    private readonly session: Session,
    private readonly services: Services,
  ) {
    this.#projectId = session.row.projectId;
    this.#policy = session.policy;
    session.log.subscribe((frame) => {
      if (frame.type === 'stance.changed') this.#takePolicy(frame);
      if (frame.type === 'history.reset' && frame.content && frame.agentId === MAIN_AGENT)
        for (const server of this.#servers.values()) server.list.adoptNewer();
    });
  }

  async tools(sandbox: AgentSandbox): Promise<Tool[]> {
    const { servers: configured, warnings } = await this.#follow();
    const waiting = configured.flatMap(({ trusted, definition }) => (trusted ? [] : `"${definition.name}"`));
    const subject =
      waiting.length === 1 ? `server ${waiting[0]} waits` : `servers ${waiting.join(', ')} wait`;
    this.#warn([...warnings, ...(waiting.length > 0 ? [`MCP ${subject} for a maintainer's trust.`] : [])]);
    const servers = [...this.#servers.values()];
    const reachable = servers.filter(({ definition }) => !(this.#policy.offline && hostOf(definition)));
    await Promise.all(reachable.map((server) => server.discover(sandbox)));
    for (const { definition, list } of servers)
      this.#warn(list.current?.skipped.map((text) => `MCP server "${definition.name}": ${text}`) ?? []);
    return servers.flatMap(toolsOf);
  }

  /** Those of the servers that give this agent a tool. */
  instructions(mayHave: (toolName: string) => boolean): string {
    const sections = [...this.#servers].flatMap(([server, { list }]) => {
      const { instructions, tools = [] } = list.current ?? {};
      return instructions && tools.some(({ name }) => mayHave(name))
        ? [`# MCP server ${server}\n\nThe server says this about using its tools:\n\n${instructions}`]
        : [];
    });
    return sections.join('\n\n');
  }

  async describe(): Promise<SessionMcp> {
    const { servers, warnings } = await this.#follow();
    return {
      warnings,
      servers: servers.map(({ definition }) => {
        const { name, source } = definition;
        const { status = { state: 'untrusted' as const }, list } = this.#servers.get(name) ?? {};
        const { tools = [], skipped = [] } = list?.current ?? {};
        return {
          name,
          source,
          host: hostOf(definition),
          ...status,
          tools: tools.map((tool) => ({ name: tool.name, description: tool.description })),
          skipped,
          outdated: list?.outdated ?? false,
        };
      }),
    };
  }

  async require(name: string): Promise<SessionServer> {
    await this.#follow();
    const server = this.#servers.get(name);
    if (!server) throw notFound('MCP server');
    return server;
  }

  /** Ends at once the servers that are no longer configured or trusted as they were. */
  async review(): Promise<void> {
    if (this.#servers.size > 0) await this.#follow();
  }

  close(): void {
    this.#closed = true;
    for (const server of this.#servers.values()) server.retire('The session was closed.');
    this.#servers.clear();
  }

  async #follow(): Promise<Configured> {
    const configured = await this.services.configured(this.#projectId);
    if (this.#closed) return configured;
    const wanted = configured.servers.filter(({ trusted }) => trusted).map(({ definition }) => definition);
    for (const [name, server] of this.#servers) {
      if (wanted.some((next) => next.name === name && next.revision === server.definition.revision)) continue;
      server.retire('It was changed, removed, or is no longer trusted.');
      this.#servers.delete(name);
    }
    for (const definition of wanted)
      if (!this.#servers.has(definition.name)) this.#servers.set(definition.name, this.#serverOf(definition));
    return configured;
  }

  #serverOf(definition: Definition): SessionServer {
    const { database, outbound, announce } = this.services;
    const { id: sessionId, log } = this.session;
    const key = {
      projectId: this.#projectId,
      sessionId,
      server: definition.name,
      revision: definition.revision,
    };
    const changed = (): void => announce(sessionId);
    return new SessionServer(definition, new KeptList(database, key, changed), {
      changed,
      way: { outbound, admit: (destination) => this.#admit(destination) },
      isUntouched: () =>
        this.session.row.ref === findProject(database, this.#projectId)?.defaultBranch &&
        this.session.row.branchCommit === null &&
        lastSeqOfTypes(
          database,
          sessionId,
          MAIN_AGENT,
          ['tool.started', 'files.edited', 'session.forked'],
          log.seq,
        ) === undefined,
      warn: (text) => this.#warn([text]),
    });
  }

  /** An admin or a maintainer chose the host, so connecting asks nobody. Each call is judged by itself. */
  async #admit(destination: Destination): Promise<void> {
    if (this.#policy.offline) throw new Error('The network is switched off for this session.');
    const { decision, rule } = judge(
      callTo(destination),
      await this.services.ruleBook.rulesFor(this.session.row),
    );
    if (decision === 'deny') throw new Error(`The ${rule.layer} rule ${rule.text} forbids its host.`);
  }

  #takePolicy(next: SessionPolicy): void {
    const before = this.#policy;
    this.#policy = next;
    for (const server of this.#servers.values()) {
      const remote = hostOf(server.definition) !== undefined;
      if (!remote && isReadOnly(before) !== isReadOnly(next)) server.stop("The session's scope changed.");
      else if (before.offline !== next.offline && (remote || server.status.state === 'failed'))
        server.stop("The session's network was switched.");
    }
  }

  #warn(warnings: string[]): void {
    if (!this.#closed) warnOnce(this.services.database, this.session.log, warnings);
  }
}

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
