// Servers write schemas in every draft and dialect. The API refuses a whole request over one that it dislikes.
import { z } from 'zod';
import type { ToolSpec } from '@/lib/protocol/content';

export type Schema = Record<string, unknown>;

const MAX_DEPTH = 32;
const MAX_SCHEMA_CHARS = 50_000;
const PARAMETER_NAME = /^[\w.-]{1,64}$/;
const UNIONS = ['allOf', 'anyOf', 'oneOf'];

/** The message completes "The tool is left out, because ...". */
export class OddSchema extends Error {}

const typeName = z.enum(['object', 'array', 'string', 'number', 'integer', 'boolean', 'null']);
const distinct = <Item>(items: Item[]): Item[] => [...new Set(items)];
const count = z.number().int().min(0);
const names = z.array(z.string()).transform(distinct);

/** The keywords that hold no schema, and what each may hold. */
const PLAIN_KEYWORDS = z.object(
  Object.fromEntries(
    Object.entries({
      type: z.union([typeName, z.array(typeName).min(1).transform(distinct)]),
      title: z.string(),
      description: z.string(),
      default: z.unknown(),
      const: z.unknown(),
      enum: z.array(z.unknown()).min(1),
      required: names,
      format: z.string(),
      pattern: z.string().refine(isPattern),
      minimum: z.number(),
      maximum: z.number(),
      exclusiveMinimum: z.number(),
      exclusiveMaximum: z.number(),
      multipleOf: z.number().positive(),
      minLength: count,
      maxLength: count,
      minItems: count,
      maxItems: count,
      uniqueItems: z.boolean(),
    }).map(([keyword, value]: [string, z.ZodType]) => [keyword, value.optional().catch(undefined)]),
  ),
);

function isPattern(source: string): boolean {
  try {
    return Boolean(new RegExp(source));
  } catch {
    return false;
  }
}

export function isSchema(value: unknown): value is Schema {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

const objectOr = (value: unknown): Schema => (isSchema(value) ? value : {});
const listOr = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** Keeps what is standard and drops the rest. That only loosens it: the server checks each call itself. */
export function cleanSchema(written: unknown): ToolSpec['input_schema'] {
  const root = written ?? {};
  if (!isSchema(root)) throw new OddSchema('its input schema is not an object');
  if (JSON.stringify(root).length > MAX_SCHEMA_CHARS) throw new OddSchema('its input schema is over 50 kB');
  const schema = flattened(clean(root, root, 0), root, new Set([root]));
  if (![schema.type ?? 'object'].flat().includes('object')) throw new OddSchema('its input is not an object');
  const properties = objectOr(schema.properties);
  const odd = Object.keys(properties).find((name) => !PARAMETER_NAME.test(name));
  if (odd !== undefined)
    throw new OddSchema(`the API refuses the parameter name ${JSON.stringify(odd.slice(0, 100))}`);
  return { ...schema, type: 'object', properties };
}

function clean(written: unknown, root: Schema, depth: number): Schema {
  if (depth > MAX_DEPTH) throw new OddSchema('its input schema nests too deeply');
  if (!isSchema(written)) return {};
  const inner = (value: unknown): Schema => clean(value, root, depth + 1);
  const plain = Object.entries(PLAIN_KEYWORDS.parse(written)).filter(([, value]) => value !== undefined);
  const schema: Schema = Object.fromEntries(plain);
  if (written.nullable === true && typeof schema.type === 'string')
    schema.type = distinct([schema.type, 'null']);

  for (const keyword of ['properties', '$defs', 'definitions']) {
    const members = written[keyword];
    if (isSchema(members))
      schema[keyword] = Object.fromEntries(
        Object.entries(members).map(([name, value]) => [name, inner(value)]),
      );
  }
  for (const keyword of [...UNIONS, 'prefixItems']) {
    const members = listOr(written[keyword]);
    if (members.length > 0) schema[keyword] = members.map(inner);
  }
  // Older drafts write a tuple as a list of items.
  if (listOr(written.items).length > 0) schema.prefixItems = listOr(written.items).map(inner);
  if (isSchema(written.items)) schema.items = inner(written.items);
  if (isSchema(written.additionalProperties))
    schema.additionalProperties = inner(written.additionalProperties);
  if (targetOf(written.$ref, root)) schema.$ref = written.$ref;
  return schema;
}

/** Only what is sure to be there after cleaning: the root, or a path through definitions and properties. */
function targetOf(reference: unknown, root: Schema): Schema | undefined {
  if (
    typeof reference !== 'string' ||
    !/^#(\/(items|(\$defs|definitions|properties)\/[^/]+))*$/.test(reference)
  )
    return undefined;
  const steps = reference.split('/').slice(1);
  const target = steps.reduce<unknown>((place, step) => objectOr(place)[step], root);
  return isSchema(target) ? target : undefined;
}

/** The schemas, and all that their unions and references lead to. */
export function formsOf(schemas: unknown[], root: Schema): Schema[] {
  const forms = new Set(schemas.filter(isSchema));
  for (const form of forms) {
    const members = [targetOf(form.$ref, root), ...UNIONS.flatMap((keyword) => listOr(form[keyword]))];
    for (const member of members.filter(isSchema)) forms.add(member);
  }
  return [...forms];
}

/** The root may be neither a union nor a reference, so their parameters are gathered in one object. */
function flattened(schema: Schema, root: Schema, followed: Set<Schema>): Schema {
  const { $ref, allOf, anyOf, oneOf, ...rest } = schema;
  const flat = (member: unknown): Schema => flattened(objectOr(member), root, followed);
  const target = targetOf($ref, root);
  // Each is followed once, since references may form a cycle.
  const referred = target && !followed.has(target) ? [clean(target, root, 0)] : [];
  if (target) followed.add(target);
  const musts = [rest, ...[...listOr(allOf), ...referred].map(flat)];
  const choices = [...listOr(anyOf), ...listOr(oneOf)].map(flat);
  if (musts.length + choices.length === 1) return rest;

  const inEveryChoice = listOr(choices[0]?.required).filter((name) =>
    choices.every(({ required }) => listOr(required).includes(name)),
  );
  const required = distinct([...musts.flatMap((must) => listOr(must.required)), ...inEveryChoice]);
  return { ...rest, properties: gathered([...musts, ...choices]), ...(required.length > 0 && { required }) };
}

/** A parameter that the parts describe differently may be any of those. */
function gathered(parts: Schema[]): Schema {
  const forms = new Map<string, Map<string, unknown>>();
  for (const [name, form] of parts.flatMap(({ properties }) => Object.entries(objectOr(properties)))) {
    forms.set(name, (forms.get(name) ?? new Map<string, unknown>()).set(JSON.stringify(form), form));
  }
  return Object.fromEntries(
    [...forms].map(([name, byText]) => {
      const anyOf = [...byText.values()];
      return [name, anyOf.length === 1 ? anyOf[0] : { anyOf }];
    }),
  );
}
