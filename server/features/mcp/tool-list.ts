import { z } from 'zod';
import type { McpTool, McpToolList } from '@/lib/protocol/mcp';
import { cutLine } from '@/lib/text/cut';
import { cleanSchema, OddSchema } from './clean-schema';
import { digestOf } from './definition';

export const MAX_TOOLS = 200;
const MAX_DESCRIPTION_CHARS = 2000;
const MAX_INSTRUCTION_CHARS = 2000;

const listed = z.object({
  name: z.string().min(1).max(1000),
  title: z.string().catch(''),
  description: z.string().catch(''),
  inputSchema: z.unknown().optional(),
  annotations: z.object({ readOnlyHint: z.boolean() }).catch({ readOnlyHint: false }),
  execution: z.object({ taskSupport: z.string() }).catch({ taskSupport: 'forbidden' }),
});
type Listed = z.infer<typeof listed>;

/** Each tool is read by itself, so that an odd one costs no other. They are sorted, as a server's order may vary. */
export function toolListOf(server: string, written: unknown[], instructions = ''): McpToolList {
  const first = written.slice(0, MAX_TOOLS);
  const named = first.flatMap((tool) => listed.safeParse(tool).data ?? []);
  const skipped = [
    ...(written.length > MAX_TOOLS ? [`Only its first ${MAX_TOOLS} tools are used.`] : []),
    ...(named.length < first.length ? ['A tool without a name is left out.'] : []),
  ];
  const nameOf = toolNamer(
    server,
    named.map(({ name }) => name),
  );
  const tools = new Map<string, McpTool>();
  for (const tool of named) {
    const name = nameOf(tool.name);
    try {
      if (tools.has(name)) throw new OddSchema('another has the same name');
      tools.set(name, usable(name, tool));
    } catch (error) {
      if (!(error instanceof OddSchema || error instanceof RangeError)) throw error;
      const cause = error instanceof OddSchema ? error.message : 'its input schema nests too deeply';
      skipped.push(`The tool ${JSON.stringify(cutLine(tool.name, 100))} is left out, because ${cause}.`);
    }
  }
  return {
    tools: [...tools.values()].toSorted((one, other) => (one.name < other.name ? -1 : 1)),
    instructions: cutLine(instructions.trim(), MAX_INSTRUCTION_CHARS),
    skipped,
  };
}

function usable(name: string, tool: Listed): McpTool {
  if (tool.execution.taskSupport === 'required')
    throw new OddSchema('it runs only as an MCP task, which Berth does not support');
  return {
    name,
    original: tool.name,
    description: cutLine(tool.description.trim() || tool.title || tool.name, MAX_DESCRIPTION_CHARS),
    input_schema: cleanSchema(tool.inputSchema),
    readOnly: tool.annotations.readOnlyHint,
  };
}

// The API takes tool names of at most 64 letters, digits, underscores and hyphens.

const MAX_NAME_CHARS = 64;
const MAX_SERVER_CHARS = 40;
const DIGEST_CHARS = 6;

const plain = (name: string): string => name.replace(/[^\w-]/gu, '_');

function withDigest(name: string, original: string, maxChars: number): string {
  return `${name.slice(0, maxChars - DIGEST_CHARS - 1)}-${digestOf(original).slice(0, DIGEST_CHARS)}`;
}

/** It holds no double underscore and ends in none, so that a rule can tell where it ends. */
export function serverName(written: string): string {
  const name = plain(written).replace(/_+/g, '_').replace(/^_|_$/g, '');
  const fits = name !== '' && name.length <= MAX_SERVER_CHARS;
  return fits ? name : withDigest(name || 'server', written, MAX_SERVER_CHARS);
}

/** Gives the full name of any of a server's tools. It does not depend on their order. */
function toolNamer(server: string, originals: string[]): (original: string) => string {
  return (original) => {
    const name = `mcp__${server}__${plain(original)}`;
    const clashes =
      plain(original) !== original &&
      originals.some((other) => other !== original && plain(other) === plain(original));
    return clashes || name.length > MAX_NAME_CHARS ? withDigest(name, original, MAX_NAME_CHARS) : name;
  };
}
