import type { Author } from '@/lib/protocol/accounts';
import { messageOf } from '@/lib/protocol/errors';
import type { McpLaunch, McpServer, McpServerDraft } from '@/lib/protocol/mcp';
import { recordAudit } from '@/server/db/audit';
import type { Database } from '@/server/db/database';
import { deleteMcpServer, listMcpServers, type McpServerRow, saveMcpServer } from '@/server/db/mcp';
import { findProject, listProjects } from '@/server/db/projects';
import { newId } from '@/server/platform/ids';
import { Listeners } from '@/server/platform/listeners';
import { notFound, Refusal } from '@/server/platform/refusal';
import type { Vault } from '@/server/platform/vault';
import { keepingFormerSecrets } from '@/server/secrets/stored-secrets';
import { digestOf, faultOf } from './definition';
import type { Configured } from './repository-servers';

/** The servers that admins provide. Their variables and headers are stored sealed. */
export class AdminServers {
  readonly #listeners = new Listeners();
  #rows: McpServerRow[];

  constructor(
    private readonly database: Database,
    private readonly vault: Vault,
  ) {
    this.#rows = listMcpServers(database);
  }

  list(): McpServer[] {
    return this.#rows.map((row) => this.#shown(row));
  }

  of(projectId: string): Configured {
    const configured: Configured = { servers: [], warnings: [] };
    for (const { name, launch, sealedSecrets, timeoutMs, projectIds } of this.#rows) {
      if (projectIds && !projectIds.includes(projectId)) continue;
      try {
        const opened = Object.entries(sealedSecrets).map(([key, sealed]) => [key, this.vault.open(sealed)]);
        const definition = {
          name,
          source: 'admin' as const,
          launch,
          values: Object.fromEntries(opened),
          timeoutMs: timeoutMs ?? undefined,
          revision: digestOf([launch, sealedSecrets, timeoutMs]),
        };
        configured.servers.push({ definition, trusted: true });
      } catch (error) {
        configured.warnings.push(`The MCP server "${name}" is left out. ${messageOf(error)}`);
      }
    }
    return configured;
  }

  /** Without an id, it adds one. */
  save(draft: McpServerDraft, person: Author, id?: string): McpServer {
    const before = id === undefined ? undefined : this.#require(id);
    const { name, launch, timeoutMs = null, projectIds, secrets } = draft;
    if (this.#rows.some((row) => row.name === name && row !== before))
      throw new Refusal(409, 'name_taken', `There is an MCP server named ${name} already.`);
    const values = Object.fromEntries(Object.entries(secrets).map(([key, value]) => [key, value ?? '']));
    const fault = faultOf({ launch, values });
    if (fault) throw new Refusal(400, 'invalid_server', fault);
    const unknown = projectIds?.find((projectId) => !findProject(this.database, projectId));
    if (unknown !== undefined) throw new Refusal(400, 'unknown_project', `There is no project ${unknown}.`);

    const sealedSecrets = this.#sealed(draft, before);
    const row = { id: id ?? newId(), name, launch, sealedSecrets, timeoutMs, projectIds };
    this.#change(before ? 'changed' : 'added', row, person, () => saveMcpServer(this.database, row));
    return this.#shown(row);
  }

  remove(id: string, person: Author): void {
    this.#change('removed', this.#require(id), person, () => deleteMcpServer(this.database, id));
  }

  /** Returns the function that unsubscribes. */
  onChange(listener: () => void): () => void {
    return this.#listeners.subscribe(listener);
  }

  #require(id: string): McpServerRow {
    const row = this.#rows.find((other) => other.id === id);
    if (!row) throw notFound('MCP server');
    return row;
  }

  /** A stored secret never follows a new address, or changing the address would be a way to read it. */
  #sealed({ launch, secrets }: McpServerDraft, before?: McpServerRow): Record<string, string> {
    const stays = before && recipientOf(before.launch) === recipientOf(launch);
    const stored = new Map(stays ? Object.entries(before.sealedSecrets) : []);
    const sealed = Object.entries(secrets).map(([name, value]) => {
      const kept = value === null ? stored.get(name) : this.vault.seal(value);
      if (kept !== undefined) return [name, kept];
      const message = `Enter the value of ${name}. A stored one is kept only for the same host or program.`;
      throw new Refusal(400, 'secret_missing', message);
    });
    return Object.fromEntries(sealed);
  }

  #shown({ sealedSecrets, timeoutMs, projectIds, ...row }: McpServerRow): McpServer {
    return {
      ...row,
      timeoutMs: timeoutMs ?? undefined,
      projectIds: projectIds?.filter((id) => findProject(this.database, id)) ?? null,
      secretNames: Object.keys(sealedSecrets),
    };
  }

  #change(action: string, row: McpServerRow, person: Author, write: () => void): void {
    const { database, vault } = this;
    const projectIds = listProjects(database).map(({ id }) => id);
    keepingFormerSecrets({ database, vault }, projectIds, () => {
      write();
      recordAudit(database, {
        category: 'settings',
        action: `mcp-server.${action}`,
        subject: row.name,
        person,
        // Arguments and the rest of a URL may hold a key.
        details: {
          type: row.launch.type,
          target: recipientOf(row.launch),
          secrets: Object.keys(row.sealedSecrets),
          projects: row.projectIds?.flatMap((id) => findProject(database, id)?.name ?? []) ?? 'All',
        },
      });
    });
    this.#rows = listMcpServers(database);
    this.#listeners.announce();
  }
}

function recipientOf(launch: McpLaunch): string {
  return launch.type === 'stdio' ? launch.command : new URL(launch.url).origin;
}
