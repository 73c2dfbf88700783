// Holds what a stand-in was asked, and what it answered, against the forge's published OpenAPI description.
import { z } from 'zod';
import type { Exchange } from './serve';

const record = z.record(z.string(), z.unknown());
const parts = z.array(z.unknown()).optional();
const schemaFields = z.object({
  type: z.string().optional(),
  nullable: z.boolean().optional(),
  enum: parts,
  required: z.array(z.string()).optional(),
  properties: record.optional(),
  items: z.unknown().optional(),
  allOf: parts,
  oneOf: parts,
  anyOf: parts,
});
const content = z.object({
  content: z.record(z.string(), z.object({ schema: z.unknown().optional() })).optional(),
});
const operationFields = z.object({
  parameters: parts,
  requestBody: z.unknown().optional(),
  responses: record,
});
const parameter = z.object({ name: z.string(), in: z.string(), schema: z.unknown() });

const typeOf = (value: unknown): string => (Array.isArray(value) ? 'array' : typeof value);

export interface Verdict {
  /** Such as `GET /user`. */
  operations: Set<string>;
  /** Each operation, parameter, field, type or value that the description does not have. */
  departures: string[];
}

/** A request must have the required fields. An answer may lack them, since a stand-in gives only what Berth reads. */
export function holdAgainst(description: unknown, prefix: string, exchanges: Exchange[]): Verdict {
  const { paths } = z.object({ paths: z.record(z.string(), record) }).parse(description);

  function resolved(node: unknown): unknown {
    const pointer = z.object({ $ref: z.string() }).safeParse(node).data?.$ref;
    if (!pointer) return node;
    return resolved(
      pointer
        .split('/')
        .slice(1)
        .reduce((parent, key) => Reflect.get(Object(parent), key), description),
    );
  }

  function faultsOf(value: unknown, node: unknown, at: string, isRequest: boolean): string[] {
    const schema = schemaFields.parse(resolved(node));
    if (value === null) return schema.nullable ? [] : [`${at} is null`];
    const choices = (schema.oneOf ?? schema.anyOf)?.map((choice) => faultsOf(value, choice, at, isRequest));
    if (choices && !schema.properties) return choices.toSorted((a, b) => a.length - b.length)[0] ?? [];
    const expected = schema.type === 'integer' ? 'number' : schema.type;
    if (expected && expected !== typeOf(value)) return [`${at} is ${typeOf(value)}, not ${expected}`];
    if (schema.enum && !schema.enum.includes(value)) return [`${at} cannot be ${JSON.stringify(value)}`];
    if (Array.isArray(value))
      return value.flatMap((item) => faultsOf(item, schema.items ?? {}, `${at}[]`, isRequest));
    const fields = record.safeParse(value).data;
    const known: Record<string, unknown> = {};
    for (const part of [schema, ...(schema.allOf ?? [])])
      Object.assign(known, schemaFields.parse(resolved(part)).properties);
    if (!fields || Object.keys(known).length === 0) return [];
    const lacking = isRequest ? (schema.required ?? []).filter((name) => !(name in fields)) : [];
    return [
      ...lacking.map((name) => `${at}.${name} is missing`),
      ...Object.entries(fields).flatMap(([name, field]) =>
        name in known
          ? faultsOf(field, known[name], `${at}.${name}`, isRequest)
          : [`${at}.${name} is unknown`],
      ),
    ];
  }

  function bodyFaults(value: unknown, holder: unknown, at: string): string[] {
    const [media] = Object.values(content.parse(resolved(holder ?? {})).content ?? {});
    if (value === undefined) return [];
    return media?.schema ? faultsOf(value, media.schema, at, at === 'request') : [`${at} is not described`];
  }

  // A literal part wins over a parameter, and only a ref may hold slashes.
  const templates = Object.keys(paths)
    .toSorted((a, b) => a.split('{').length - b.split('{').length)
    .map((path) => ({
      path,
      pattern: new RegExp(
        `^${prefix}${path
          .replace(/(?<=git\/ref\/)\{ref\}|\{branch\}$/, '.+')
          .replaceAll(/\{.*?\}/g, '[^/]+')
          .replaceAll(/[()*]/g, '\\$&')}$`,
      ),
    }));

  const operations = new Set<string>();
  const departures = exchanges.flatMap(({ method, url, sent, status, answer }) => {
    const verb = method.toLowerCase();
    const { path } = templates.find((one) => one.pattern.test(url.pathname) && paths[one.path]?.[verb]) ?? {};
    if (!path) return [`${method} ${url.pathname} is unknown`];
    operations.add(`${method} ${path}`);
    const { parameters = [], requestBody, responses } = operationFields.parse(paths[path]?.[verb]);
    const declared = parameters
      .map((one) => parameter.parse(resolved(one)))
      .filter((one) => one.in === 'query');
    const queryFaults = [...url.searchParams].flatMap(([name, written]) => {
      const value: unknown = /^(\d+|true|false)$/.test(written) ? JSON.parse(written) : written;
      const { schema } = declared.find((one) => one.name === name) ?? {};
      return schema ? faultsOf(value, schema, `?${name}`, true) : [`?${name} is unknown`];
    });
    // Neither description lists every refusal.
    const isSuccess = status < 400 && status !== 304;
    const answerFaults = responses[status]
      ? bodyFaults(answer, responses[status], 'answer')
      : [`status ${status} is unknown`];
    const faults = [
      ...queryFaults,
      ...bodyFaults(sent, requestBody, 'request'),
      ...(isSuccess ? answerFaults : []),
    ];
    return faults.map((fault) => `${method} ${path}: ${fault}`);
  });
  return { operations, departures: [...new Set(departures)].toSorted() };
}
