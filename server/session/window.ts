// What of an agent's tools, and of their results, fits its model's window.
import { z } from 'zod';
import type { ToolSpec } from '@/lib/protocol/content';
import { CHARACTERS_PER_TOKEN, measuredOnce } from '@/server/model/tokens';
import { MAX_RESULT_CHARS } from '@/server/tools/pipeline';
import type { Tool } from '@/server/tools/tool';
import { specOf } from '@/server/tools/validate';

/** Below this, the full prompt and the default tools would fill about a fifth of the window or more. */
const SMALL_WINDOW = 24_000;
/** MCP servers' tools are offered while all tools stay within this share of the window. */
const TOOLS_SHARE = { small: 0.2, large: 0.5 };
const RESULT_SHARE = 0.2;

/** What a section of the prompt may rely on. */
export interface Fit {
  small: boolean;
  /** Whether the model is told of this tool. A prompt should not speak of others. */
  has: (toolName: string) => boolean;
}

export interface FittedTools extends Fit {
  tools: ToolSpec[];
  /** Names for people: tools, and MCP servers. */
  leftOut: string[];
}

export function isSmall(window: number): boolean {
  return window < SMALL_WINDOW;
}

/** `essential` tools stay in any window. An MCP server's tools stay or go together, and the smaller servers go last. */
export function fitTools(all: readonly Tool[], window: number, essential: string[] = []): FittedTools {
  const small = isSmall(window);
  const told = (tool: Tool): ToolSpec => (small ? shortSpecOf(tool) : specOf(tool));
  const size = (tools: Tool[]): number => tools.reduce((sum, tool) => sum + measuredOnce(told(tool)), 0);
  const kept = all.filter((tool) => essential.includes(tool.name) || (small ? tool.short : !serverOf(tool)));
  const rest = all.filter((tool) => !kept.includes(tool));
  const servers = [...new Set(rest.flatMap((tool) => serverOf(tool) ?? []))]
    .map((server) => rest.filter((tool) => serverOf(tool) === server))
    .sort((one, other) => size(one) - size(other));
  for (const tools of servers) {
    if (size(kept) + size(tools) <= window * TOOLS_SHARE[small ? 'small' : 'large']) kept.push(...tools);
  }

  const names = new Set(kept.map(({ name }) => name));
  const leftOut = rest
    .filter(({ name }) => !names.has(name))
    .map((tool) => (serverOf(tool) ? `the MCP server ${serverOf(tool)}` : tool.name));
  return {
    small,
    has: (name) => names.has(name),
    tools: all.filter(({ name }) => names.has(name)).map(told),
    leftOut: [...new Set(leftOut)],
  };
}

/** The tool, with results that leave room for the next steps. One with a cap of its own is only told of the room. */
export function withFittedResults(tool: Tool, window: number, density: number): Tool {
  const room = Math.floor((window * RESULT_SHARE * CHARACTERS_PER_TOKEN) / Math.max(density, 1));
  return {
    ...tool,
    maxChars: tool.maxChars ?? Math.min(room, MAX_RESULT_CHARS),
    run: (input, context) => tool.run(input, { ...context, room, small: isSmall(window) }),
  };
}

function serverOf({ name }: Tool): string | undefined {
  return name.startsWith('mcp__') ? name.split('__')[1] : undefined;
}

// Tools are fitted at every step, so each is shortened once.
const shortSpecs = new WeakMap<Tool, ToolSpec>();

function shortSpecOf(tool: Tool): ToolSpec {
  const spec = shortSpecs.get(tool) ?? shortened(tool);
  shortSpecs.set(tool, spec);
  return spec;
}

const fieldSchemas = z.record(z.string(), z.looseObject({}));

function shortened(tool: Tool): ToolSpec {
  const spec = specOf(tool);
  const { name, input_schema } = spec;
  const { short } = tool;
  if (!short) return spec;
  const schemas = fieldSchemas.parse(input_schema.properties);
  const properties = Object.fromEntries(
    Object.entries(short.fields).map(([field, description]) => [field, { ...schemas[field], description }]),
  );
  return { name, description: short.description, input_schema: { ...input_schema, properties } };
}
