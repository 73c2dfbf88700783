import { z } from 'zod';
import type { ToolCall, ToolSpec } from '@/lib/protocol/content';
import { messageOf } from '@/lib/protocol/errors';
import { cutLine } from '@/lib/text/cut';
import { INVALID_INPUT } from '@/server/model/model';
import { nearestTool } from './names';
import { type Tool, ToolFailure } from './tool';

const MAX_NAME_CHARS = 100;
const unparsed = z.object({ [INVALID_INPUT]: z.string() });

/** Finds the call's tool and checks its input, or says what the model should send instead. */
export function validateCall(call: ToolCall, tools: readonly Tool[]): { tool: Tool; input: unknown } {
  const tool = tools.find(({ name }) => name === call.name);
  if (!tool) throw new ToolFailure(noSuchTool(cutLine(call.name, MAX_NAME_CHARS), tools));
  const broken = unparsed.safeParse(call.input).data?.[INVALID_INPUT];
  if (broken !== undefined) {
    throw new ToolFailure(
      `The input for ${tool.name} was not a valid JSON object: ${faultIn(broken)}. Send the call again, ` +
        `with input like ${shapeOf(tool)}. Inside a string, write a line break as \\n and a quote as \\".`,
    );
  }
  const parsed = tool.input.safeParse(call.input, { reportInput: true });
  if (parsed.success) return { tool, input: parsed.data };
  const problems = parsed.error.issues.slice(0, 10).map(describeIssue).join('\n');
  const shape = shapeOf(tool);
  const example = shape === '{}' ? '' : `\nIt takes input like ${shape}.`;
  throw new ToolFailure(`${tool.name} did not run, because its input is invalid:\n${problems}${example}`);
}

function noSuchTool(name: string, tools: readonly Tool[]): string {
  const names = tools.map((tool) => tool.name);
  const nearest = nearestTool(name, names);
  const meant = tools.find((tool) => tool.name === nearest);
  const advice = meant ? ` The nearest is ${meant.name}, which takes input like ${shapeOf(meant)}.` : '';
  return `There is no tool named ${name}.${advice} The tools are: ${names.join(', ')}.`;
}

function faultIn(json: string): string {
  try {
    JSON.parse(json);
    return 'it must be one object in braces';
  } catch (error) {
    return messageOf(error);
  }
}

function describeIssue({ path, message, code, input }: z.core.$ZodIssue): string {
  const missing = code === 'invalid_type' && input === undefined;
  return `- ${path.join('.') || 'input'}: ${missing ? 'required, but missing' : message}`;
}

/** The parts of a JSON Schema that an example needs. An MCP server's may hold anything. */
const outline = z.object({
  type: z.unknown().optional(),
  enum: z.array(z.unknown()).optional(),
  items: z.unknown().optional(),
  properties: z.record(z.string(), z.unknown()).default({}),
  required: z.array(z.string()).default([]),
});

/** An example of the tool's input, with its required fields. */
function shapeOf(tool: Tool): string {
  return JSON.stringify(exampleOf(specOf(tool).input_schema));
}

function exampleOf(schema: unknown): unknown {
  const parts = outline.safeParse(schema).data;
  if (parts?.enum) return parts.enum[0];
  switch (parts?.type) {
    case 'object':
      return Object.fromEntries(parts.required.map((name) => [name, exampleOf(parts.properties[name])]));
    case 'array':
      return [exampleOf(parts.items)];
    case 'integer':
    case 'number':
      return 1;
    case 'boolean':
      return true;
    default:
      return '...';
  }
}

const specs = new WeakMap<Tool, ToolSpec>();

/** A tool as the model is told of it. */
export function specOf(tool: Tool): ToolSpec {
  const spec = specs.get(tool) ?? describe(tool);
  specs.set(tool, spec);
  return spec;
}

/**
 * The schema leaves out what costs tokens and tells a model nothing, and what servers that turn it into a grammar
 * refuse. The input is still checked against all of it.
 */
function describe({ name, description, input, inputSchema }: Tool): ToolSpec {
  if (inputSchema) return { name, description, input_schema: inputSchema };
  const { $schema: _, ...schema } = z.toJSONSchema(input, {
    override({ jsonSchema }) {
      delete jsonSchema.maxLength;
      delete jsonSchema.pattern;
      if (jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
    },
  });
  return { name, description, input_schema: { ...schema, type: 'object' } };
}
