// Walks the text in events and transcripts. Whatever is not known to be structure counts as text.
import { z } from 'zod';

/** In JSON of no known shape, `field` is the key that the text stands under. */
type Change = (text: string, field?: string) => string;
/** Whether a field stays as it is. `path` is like `request.parts.text`, without the indexes of arrays. */
type Keeps = (field: string, path: string) => boolean;

/** Changes every string, key and number in JSON of no known shape. */
export function mapJson(value: unknown, change: Change, changeKey: Change = change, field?: string): unknown {
  if (typeof value === 'string') return change(value, field);
  if (typeof value === 'number') {
    const changed = change(String(value), field);
    return changed === String(value) ? value : changed;
  }
  if (Array.isArray(value)) return value.map((inner) => mapJson(inner, change, changeKey, field));
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, inner]) => [changeKey(key), mapJson(inner, change, changeKey, key)]),
  );
}

const FIXED = [z.ZodLiteral, z.ZodEnum, z.ZodNumber, z.ZodStringFormat];

/**
 * Changes all free text in a value that fits the schema. What gives the value its shape stays, so that hiding
 * the word "tool" breaks no row. Under a kind of schema that is not known here, everything is changed.
 */
export function mapText<Value>(schema: z.ZodType<Value>, value: Value, change: Change, keeps?: Keeps): Value;
export function mapText(root: z.core.$ZodType, whole: unknown, change: Change, keeps?: Keeps): unknown {
  function walk(schema: z.core.$ZodType | undefined, value: unknown, path: string): unknown {
    if (value === undefined || value === null || FIXED.some((kind) => schema instanceof kind)) return value;
    if (
      schema instanceof z.ZodOptional ||
      schema instanceof z.ZodNullable ||
      schema instanceof z.ZodReadonly ||
      schema instanceof z.ZodDefault
    ) {
      return walk(schema.unwrap(), value, path);
    }
    if (schema instanceof z.ZodArray && Array.isArray(value)) {
      return value.map((inner) => walk(schema.element, inner, path));
    }
    if (schema instanceof z.ZodDiscriminatedUnion && typeof value === 'object') {
      const { discriminator } = schema.def;
      const tag: unknown = Reflect.get(value, discriminator);
      const option = schema.options.find((candidate) => {
        const field: unknown = candidate instanceof z.ZodObject && candidate.shape[discriminator];
        return field instanceof z.ZodLiteral && field.value === tag;
      });
      return walk(option, value, path);
    }
    if (schema instanceof z.ZodObject && typeof value === 'object') {
      const fields = Object.entries(value).map(([key, inner]) => [
        key,
        keeps?.(key, path + key) ? inner : walk(schema.shape[key], inner, `${path}${key}.`),
      ]);
      return Object.fromEntries(fields);
    }
    return mapJson(value, change);
  }
  return walk(root, whole, '');
}
