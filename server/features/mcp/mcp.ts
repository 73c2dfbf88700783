import type { User } from '@/lib/protocol/accounts';
import { MAIN_AGENT } from '@/lib/protocol/events';
import { parseMcpName, type SessionMcp } from '@/lib/protocol/mcp';
import type { Touches } from '@/lib/protocol/permissions';
import type { Repositories } from '@/server/permissions/repository-layer';
import { logger } from '@/server/platform/logger';
import type { Vault } from '@/server/platform/vault';
import type { Contribution } from '@/server/session/contribution';
import type { AgentPlace, Extension } from '@/server/session/extension';
import type { Session } from '@/server/session/session';
import type { AgentSandbox } from '@/server/tools/tool';
import { AdminServers } from './admin-servers';
import { touchesOfServer } from './definition';
import { MCP_FILE } from './mcp-file';
import { type Configured, RepositoryServers } from './repository-servers';
import { type Services, SessionServers } from './session-servers';
import { SANDBOX_VARIABLES } from './variables';

type Dependencies = Omit<Services, 'configured'> & { vault: Vault; projects: Repositories };

/** Gives agents the tools of the MCP servers that admins and their repository configure. */
export class Mcp implements Extension {
  readonly name = 'mcp';
  readonly stage = 'project';
  readonly needsTrust = true;
  readonly admin: AdminServers;
  readonly #repository: RepositoryServers;
  readonly #bySession = new WeakMap<Session, SessionServers>();
  readonly #mainSandboxes = new WeakMap<Session, AgentSandbox>();

  constructor(private readonly dependencies: Dependencies) {
    const { database, vault, projects, ruleBook } = dependencies;
    this.admin = new AdminServers(database, vault);
    this.#repository = new RepositoryServers(projects, ruleBook.trust, () => SANDBOX_VARIABLES);
  }

  attach(session: Session): () => void {
    const servers = this.#of(session);
    const review = (): void => void servers.review().catch(logFailure);
    const stops = [
      this.admin.onChange(review),
      this.dependencies.ruleBook.onChange(review),
      () => servers.close(),
    ];
    return () => stops.forEach((stop) => stop());
  }

  contribute({ session, agentId, sandbox }: AgentPlace): Contribution {
    if (agentId === MAIN_AGENT) this.#mainSandboxes.set(session, sandbox);
    const servers = this.#of(session);
    return { tools: () => servers.tools(sandbox), prompt: ({ has }) => servers.instructions(has) };
  }

  describe(session: Session): Promise<SessionMcp> {
    return this.#of(session).describe();
  }

  /** What a call to this tool would touch. Without a project, it is one of an admin's that this person may know of. */
  async touchesOf(tool: string, projectId: string | undefined, { role }: User): Promise<Touches | undefined> {
    const wanted = parseMcpName(tool)?.server;
    if (wanted === undefined) return undefined;
    const servers =
      projectId === undefined
        ? this.admin.list().filter(({ projectIds }) => projectIds === null || role === 'admin')
        : (await this.#configured(projectId)).servers.map(({ definition }) => definition);
    const server = servers.find(({ name }) => name === wanted);
    return server && touchesOfServer(server);
  }

  /** Does not wait for it to start, which may need a person's answer. */
  async restart(session: Session, name: string): Promise<void> {
    const server = await this.#of(session).require(name);
    // That loads the main agent, in whose scope the server starts.
    session.agents.viewOf(MAIN_AGENT);
    const sandbox = this.#mainSandboxes.get(session);
    if (sandbox) server.restart(sandbox).catch(logFailure);
  }

  #of(session: Session): SessionServers {
    const servers =
      this.#bySession.get(session) ??
      new SessionServers(session, { ...this.dependencies, configured: (id) => this.#configured(id) });
    this.#bySession.set(session, servers);
    return servers;
  }

  /** An admin's server wins its name, so that a repository cannot take over the rules written for it. */
  async #configured(projectId: string): Promise<Configured> {
    const repository = await this.#repository.of(projectId);
    const { servers, warnings } = this.admin.of(projectId);
    for (const server of repository.servers) {
      const { name } = server.definition;
      if (servers.some(({ definition }) => definition.name === name))
        warnings.push(`${MCP_FILE}: The server "${name}" is left out. An admin provides one of that name.`);
      else servers.push(server);
    }
    return { servers, warnings: [...warnings, ...repository.warnings] };
  }
}

function logFailure(error: unknown): void {
  logger.error({ err: error }, "A session's MCP servers could not be updated");
}
