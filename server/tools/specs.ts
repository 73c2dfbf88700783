import { z } from 'zod';
import type { ToolSpec } from '@/lib/protocol/content';
import type { Tool } from './tool';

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
