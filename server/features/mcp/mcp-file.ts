// Reads a `.mcp.json`. It never throws: what it cannot use becomes a warning.
import { z } from 'zod';
import { type McpLaunch, mcpLaunch, mcpTimeout } from '@/lib/protocol/mcp';
import { cutLine } from '@/lib/text/cut';
import { decodeText } from '@/server/platform/encoding';
import { parseJsonc } from '@/server/session/agent-files/jsonc';
import { checked, Problem } from '@/server/session/agent-files/problem';
import type { Definition } from './definition';
import { serverName } from './tool-list';

export const MCP_FILE = '.mcp.json';
export const MAX_MCP_FILE_BYTES = 1024 * 1024;
const MAX_SERVERS = 50;

/** As it is written, with its `${VARIABLES}` still in it. */
export type Entry = Pick<Definition, 'name' | 'launch' | 'values' | 'timeoutMs'>;

export interface McpFile {
  entries: Entry[];
  warnings: string[];
}

const object = z.record(z.string(), z.unknown());
const text = z.union([z.string(), z.number(), z.boolean()], 'It must be text').transform(String);
const written = z.object({
  type: z.string().nullish(),
  command: z.string().nullish(),
  args: z.array(text).nullish(),
  env: z.record(z.string(), text).nullish(),
  url: z.string().nullish(),
  headers: z.record(z.string(), text).nullish(),
  timeout: text.transform(Number).pipe(mcpTimeout).nullish(),
  disabled: z.boolean().nullish(),
  headersHelper: z.unknown().optional(),
  oauth: z.unknown().optional(),
});

export function readMcpFile(bytes: Uint8Array): McpFile {
  const file: McpFile = { entries: [], warnings: [] };
  const attempt = (outcome: string, read: () => void): void => {
    try {
      read();
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      file.warnings.push(`${MCP_FILE}: ${outcome} ${error.message}`);
    }
  };
  attempt('No MCP server is loaded.', () => {
    for (const [key, value] of serversIn(bytes)) {
      const label = JSON.stringify(cutLine(key, 100));
      attempt(`The server ${label} is left out.`, () => {
        const { disabled, headersHelper, oauth, ...fields } = checked(written, value);
        if (disabled) return;
        const name = serverName(key);
        if (file.entries.some((entry) => entry.name === name))
          throw new Problem(`Its tools would have the same prefix as another's, mcp__${name}.`);
        const launch = launchOf(fields);
        const values = (launch.type === 'stdio' ? fields.env : fields.headers) ?? {};
        file.entries.push({ name, launch, values, timeoutMs: fields.timeout ?? undefined });
        if (headersHelper ?? oauth)
          file.warnings.push(
            `${MCP_FILE}: For ${label}, "headersHelper" and "oauth" are ignored. Use "headers".`,
          );
      });
    }
  });
  return file;
}

function serversIn(bytes: Uint8Array): [string, unknown][] {
  if (bytes.length > MAX_MCP_FILE_BYTES) throw new Problem('The file is over 1 MB.');
  const root = object.safeParse(parseJson(decodeText(bytes)) ?? {}).data;
  if (!root) throw new Problem('The file is not a JSON object.');
  if (root.mcpServers === undefined && Object.keys(root).some((key) => key !== '$schema'))
    throw new Problem('Servers go under "mcpServers".');
  const servers = object.safeParse(root.mcpServers ?? {}).data;
  if (!servers) throw new Problem('"mcpServers" must be an object, with a key for each server.');
  const entries = Object.entries(servers);
  if (entries.length > MAX_SERVERS) throw new Problem(`The file has more than ${MAX_SERVERS} servers.`);
  return entries;
}

function parseJson(source: string): unknown {
  try {
    return parseJsonc(source);
  } catch (error) {
    throw error instanceof SyntaxError ? new Problem(error.message) : error;
  }
}

function launchOf({ type, command, args, url }: z.infer<typeof written>): McpLaunch {
  const kind = type
    ?.trim()
    .toLowerCase()
    .replace(/^streamable-?http$/, 'http');
  if (kind === undefined && url) throw new Problem('It has a "url", so it needs "type": "http" or "sse".');
  if (kind === undefined || kind === 'stdio') {
    if (!command) throw new Problem('It has no "command".');
    return checked(mcpLaunch, { type: 'stdio', command, args: args ?? [] });
  }
  if (kind !== 'http' && kind !== 'sse')
    throw new Problem(`The type ${JSON.stringify(cutLine(kind, 40))} is not one of stdio, http and sse.`);
  if (!url) throw new Problem('It has no "url".');
  return checked(mcpLaunch, { type: kind, url });
}
