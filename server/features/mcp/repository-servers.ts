// A repository's servers. They come from the mirror's default branch, which no agent can write.
import { mcpTrustName } from '@/lib/protocol/mcp';
import type { Grant } from '@/lib/protocol/trust';
import type { Repositories } from '@/server/permissions/repository-layer';
import type { Offer, Trust } from '@/server/permissions/trust';
import { type Definition, digestOf, faultOf } from './definition';
import { type Entry, MAX_MCP_FILE_BYTES, MCP_FILE, type McpFile, readMcpFile } from './mcp-file';
import { expand, type Variables } from './variables';

export interface Configured {
  servers: { definition: Definition; trusted: boolean }[];
  warnings: string[];
}

export class RepositoryServers {
  readonly #read = new Map<string, { commit: string | null; file: McpFile }>();

  constructor(
    private readonly repositories: Repositories,
    private readonly trust: Trust,
    private readonly variablesOf: (projectId: string) => Variables,
  ) {
    trust.addSource(async (projectId) => (await this.#fileOf(projectId)).entries.map(offerOf));
  }

  async of(projectId: string): Promise<Configured> {
    const file = await this.#fileOf(projectId);
    const warnings = [...file.warnings];
    const servers = file.entries.flatMap((written) => {
      const { entry, unset } = expand(written, this.variablesOf(projectId));
      const about = `${MCP_FILE}: The server "${entry.name}"`;
      const trusted = this.trust.holds(projectId, offerOf(written));
      const fault = faultOf(entry);
      // Repositories list many servers that a team never trusts.
      if (unset.length > 0 && (trusted || fault))
        warnings.push(`${about} uses ${unset.join(', ')}, which Berth does not set and leaves as written.`);
      if (fault) {
        warnings.push(`${about} is left out. ${fault}`);
        return [];
      }
      const definition: Definition = { ...entry, source: 'repository', revision: digestOf(entry) };
      return [{ definition, trusted }];
    });
    return { servers, warnings };
  }

  /** Git is asked once for each commit. */
  async #fileOf(projectId: string): Promise<McpFile> {
    const commit = await this.repositories.defaultCommit(projectId);
    const known = this.#read.get(projectId);
    if (known?.commit === commit) return known.file;
    const bytes = await this.repositories.readFile(projectId, commit, MCP_FILE, MAX_MCP_FILE_BYTES + 1);
    const file = bytes ? readMcpFile(bytes) : { entries: [], warnings: [] };
    this.#read.set(projectId, { commit, file });
    return file;
  }
}

/** Each server is trusted by itself, so that adding one does not stop the others. */
function offerOf({ name, launch, values }: Entry): Offer {
  const named = (kind: string, separator: string): Grant[] =>
    Object.entries(values)
      .map((pair) => pair.join(separator))
      .toSorted()
      .map((text) => ({ kind, text }));
  const grants =
    launch.type === 'stdio'
      ? [
          { kind: 'Run', text: launch.command },
          ...launch.args.map((text) => ({ kind: 'Argument', text })),
          ...named('Variable', '='),
        ]
      : [{ kind: 'Connect to', text: launch.url }, ...named('Header', ': ')];
  return { name: mcpTrustName(name), title: `MCP server ${name}`, source: MCP_FILE, grants };
}
