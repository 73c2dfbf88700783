import type { z } from 'zod';
import type { Touches } from '@/lib/protocol/permissions';

interface Described {
  name: string;
  input: z.ZodType;
  touches(input: unknown): Touches;
}

/** The tool itself, or only its name if it is made for each agent. */
export type DeclaredTool = Described | string;

export const nameOf = (tool: DeclaredTool): string => (typeof tool === 'string' ? tool : tool.name);

/** The tools that this server has, but for MCP servers', so that rules can be checked without a session. */
export class ToolCatalogue {
  readonly #byName = new Map<string, DeclaredTool>();

  add(tools: readonly DeclaredTool[]): void {
    for (const tool of tools) {
      if (this.#byName.has(nameOf(tool))) throw new Error(`Two tools are named ${nameOf(tool)}.`);
      this.#byName.set(nameOf(tool), tool);
    }
  }

  get names(): string[] {
    return [...this.#byName.keys()];
  }

  /** For a call that a person typed, if the tool is at hand and accepts it. */
  touchesOf(name: string, input: unknown): Touches | undefined {
    const tool = this.#byName.get(name);
    if (typeof tool !== 'object') return undefined;
    const parsed = tool.input.safeParse(input);
    return parsed.success ? tool.touches(parsed.data) : undefined;
  }
}
