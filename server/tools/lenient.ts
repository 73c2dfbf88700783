import { z } from 'zod';
import { expanded, PATH_FIELDS } from '@/server/permissions/path-forms';

/** What models that were trained on other tools call the same things. Keys are compared by `spelling`. */
const SYNONYMS: Record<string, string[]> = {
  file_path: ['path', 'file', 'filename', 'absolutepath', 'targetfile'],
  notebook_path: ['filepath', 'path'],
  path: ['filepath', 'dir', 'directory', 'dirpath', 'folder', 'targetdirectory', 'cwd'],
  old_string: ['oldstr', 'oldtext'],
  new_string: ['newstr', 'newtext'],
  content: ['contents', 'text', 'filetext'],
  command: ['cmd'],
  timeout: ['timeoutms'],
  run_in_background: ['background', 'isbackground'],
  id: ['jobid', 'bashid', 'shellid', 'taskid'],
  pattern: ['query', 'regex', 'globpattern'],
  glob: ['include'],
  offset: ['startline', 'linestart'],
  head_limit: ['limit'],
  '-i': ['ignorecase', 'caseinsensitive'],
};

/** Without one of these, a change or a command would do something else than was asked. */
const MATTERING = ['append', 'mode', 'dryrun', 'env', 'stdin'];

type Shape = Record<string, z.core.$ZodType>;
type Fields = Record<string, unknown>;

/** Works fields that the tool lacks into those that it has. `take` gives one by its `spelling`s, if it fits. */
export type Adapter = (
  fields: Fields,
  take: <Value>(spellings: string[], schema: z.ZodType<Value>) => Value | undefined,
) => Fields;

export interface IgnoredField {
  name: string;
  matters: boolean;
}

const lenient = new WeakMap<z.core.$ZodType, { shape: Shape; adapt?: Adapter }>();

/**
 * An object schema that also takes input whose meaning is plain, at any depth: other spellings of a key, null for
 * "left out", and numbers, booleans or lists sent as JSON strings. The model is shown only the strict form.
 */
export function lenientObject<Own extends Record<string, z.ZodType>>(
  shape: Own,
  adapt?: Adapter,
): z.ZodType<z.output<z.ZodObject<Own>>> {
  const schema = z.preprocess((input) => fittedObject(input, { shape, adapt }, []), z.object(shape));
  lenient.set(schema, { shape, adapt });
  return schema;
}

/** The fields of the input that a lenient schema drops. Any other schema is not looked into. */
export function ignoredFields(schema: z.ZodType, input: unknown): IgnoredField[] {
  const ignored: IgnoredField[] = [];
  if (lenient.has(schema)) fitted(input, schema, ignored);
  return [...new Map(ignored.map((field) => [field.name, field])).values()];
}

function fittedObject(
  input: unknown,
  { shape, adapt }: { shape: Shape; adapt?: Adapter },
  ignored: IgnoredField[],
): unknown {
  if (typeof input !== 'object' || input === null || Array.isArray(input)) return input;
  const left = new Map<string, unknown>(Object.entries(input).filter(([, value]) => value !== null));
  const spelt = (spellings: string[]): string | undefined =>
    [...left.keys()].find((name) => !Object.hasOwn(shape, name) && spellings.includes(spelling(name)));

  const fields: Fields = {};
  for (const [key, field] of Object.entries(shape)) {
    const name = left.has(key) ? key : spelt([spelling(key), ...(SYNONYMS[key] ?? [])]);
    if (name === undefined) continue;
    const given = left.get(name);
    const value =
      typeof given === 'number' && /^id$|_id$|Id$/.test(key) ? String(given) : fitted(given, field, ignored);
    fields[key] = typeof value === 'string' && PATH_FIELDS.includes(key) ? expanded(value) : value;
    left.delete(name);
  }
  const adapted = adapt?.(fields, (spellings, schema) => {
    const name = spelt(spellings);
    if (name === undefined) return undefined;
    const { success, data } = schema.safeParse(fitted(left.get(name), schema, ignored));
    if (success) left.delete(name);
    return data;
  });
  for (const [name, value] of left) {
    const asksForSomething = Boolean(value) && !['w', 'write', 'overwrite', '{}'].includes(textOf(value));
    ignored.push({ name, matters: asksForSomething && MATTERING.includes(spelling(name)) });
  }
  return adapted ?? fields;
}

const textOf = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));

function spelling(key: string): string {
  return key.replace(/[-_]/g, '').toLowerCase();
}

/** The first reading of `value` that the field accepts; failing that, the one whose error says most. */
function fitted(value: unknown, field: z.core.$ZodType, ignored: IgnoredField[]): unknown {
  if (field instanceof z.ZodOptional || field instanceof z.ZodDefault)
    return value === '' ? undefined : fitted(value, field.unwrap(), ignored);
  if (field instanceof z.ZodString) return value;

  const object = lenient.get(field) ?? (field instanceof z.ZodObject ? { shape: field.shape } : undefined);
  if (object) return fittedObject(decoded(value), object, ignored);
  if (!(field instanceof z.ZodArray)) return z.safeParse(field, value).success ? value : decoded(value);

  const list = decoded(value);
  if (typeof list !== 'object' || list === null) return list;
  return (Array.isArray(list) ? list : [list]).map((item) => fitted(item, field.element, ignored));
}

function decoded(value: unknown): unknown {
  if (typeof value !== 'string') return value;
  try {
    return JSON.parse(value.replace(/^(True|False)$/, (word) => word.toLowerCase()));
  } catch {
    return value;
  }
}
