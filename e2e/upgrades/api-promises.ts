// What an OpenAPI document lets a client rely on, as lines that can be compared between versions.
// A line may be broken only if the changelog gives an upgrade step for it.

interface Schema {
  $ref?: string;
  type?: string | string[];
  const?: unknown;
  enum?: unknown[];
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema | boolean;
  items?: Schema;
  anyOf?: Schema[];
  oneOf?: Schema[];
  allOf?: Schema[];
}

type Content = { content?: Record<string, { schema: Schema }> };

interface Operation {
  parameters?: { name: string; in: string; required?: boolean; schema: Schema }[];
  requestBody?: Content;
  responses: Record<string, Content>;
}

export interface ApiDocument {
  paths: Record<string, Record<string, Operation>>;
}

interface Line {
  text: string;
  /** For a line that says what a client must send: the object that it belongs to. */
  demandOf?: string;
}

/** A member of a union goes by its tag, so that a field which one member loses is not hidden by another. */
function tagOf({ properties = {} }: Schema): string {
  const [name, field] = Object.entries(properties).find(([, each]) => valuesOf(each).length === 1) ?? [];
  return field ? `<${name}=${String(valuesOf(field)[0])}>` : '';
}

const valuesOf = (schema: Schema): unknown[] => schema.enum ?? ('const' in schema ? [schema.const] : []);

function* linesOf(schema: Schema, at: string, isRequest: boolean): Generator<Line> {
  if (schema.$ref) throw new Error(`${at} has a $ref, which this comparison does not follow.`);
  yield { text: at };
  for (const type of [schema.type ?? []].flat()) yield { text: `${at} of type ${type}` };
  for (const value of valuesOf(schema)) yield { text: `${at} = ${JSON.stringify(value)}` };
  for (const [name, field] of Object.entries(schema.properties ?? {}))
    yield* linesOf(field, `${at}.${name}`, isRequest);
  for (const name of schema.required ?? [])
    yield isRequest ? { text: `${at}.${name} is required`, demandOf: at } : { text: `${at}.${name} always` };
  if (schema.items) yield* linesOf(schema.items, `${at}[]`, isRequest);
  if (typeof schema.additionalProperties === 'object')
    yield* linesOf(schema.additionalProperties, `${at}.*`, isRequest);
  for (const part of schema.allOf ?? []) yield* linesOf(part, at, isRequest);
  for (const member of [...(schema.anyOf ?? []), ...(schema.oneOf ?? [])])
    yield* linesOf(member, at + tagOf(member), isRequest);
}

function* allLines({ paths }: ApiDocument): Generator<Line> {
  for (const [path, methods] of Object.entries(paths)) {
    for (const [method, { parameters = [], requestBody, responses }] of Object.entries(methods)) {
      const route = `${method.toUpperCase()} ${path}`;
      yield { text: route };
      for (const { name, in: place, required, schema } of parameters) {
        yield* linesOf(schema, `${route} ${place}.${name}`, true);
        if (required) yield { text: `${route} ${place}.${name} is required`, demandOf: route };
      }
      for (const [media, { schema }] of Object.entries(requestBody?.content ?? {}))
        yield* linesOf(schema, `${route} takes ${media}`, true);
      for (const [status, { content = {} }] of Object.entries(responses)) {
        yield { text: `${route} answers ${status}` };
        for (const [media, { schema }] of Object.entries(content))
          yield* linesOf(schema, `${route} answers ${status} ${media}`, false);
      }
    }
  }
}

/** What would break a client of the earlier document. */
export function brokenPromises(earlier: ApiDocument, later: ApiDocument): string[] {
  const [before, after] = [[...allLines(earlier)], [...allLines(later)]];
  const had = new Set(before.map(({ text }) => text));
  const has = new Set(after.map(({ text }) => text));
  const lost = before.filter(({ text, demandOf }) => !demandOf && !has.has(text));
  const demanded = after.filter(({ text, demandOf }) => demandOf && had.has(demandOf) && !had.has(text));
  return [
    ...new Set([...lost.map(({ text }) => `lost: ${text}`), ...demanded.map(({ text }) => `new: ${text}`)]),
  ];
}

/** Each row or item under an "Upgrading" heading, in the changelog's sections that are newer than `version`. */
export function upgradeStepsSince(version: string, changelog: string): string[] {
  const sections = changelog.split(/^(?=#+ )/m);
  const own = sections.findIndex((section) => /^## (\S+)/.exec(section)?.[1] === version);
  return sections
    .slice(0, own === -1 ? undefined : own)
    .filter((section) => section.startsWith('### Upgrading'))
    .flatMap((section) => section.split(/^(?=[-|] )/m).slice(1));
}

/**
 * The breaks that no step announces. A step names the route, as `GET /health`, and then either says that it "is removed", or
 * names in backticks the field, value or status that changed, or a field that holds it.
 */
export function unannounced(breaks: string[], steps: string[]): string[] {
  return breaks.filter((line) => {
    const [, method, path, place = ''] = /^\w+: (\w+) \/api\/v1(\S+)(.*)/.exec(line) ?? [];
    const route = `\`${method} ${path}\``;
    const found = place.matchAll(/\.(\w+)|=([^>]+)>| = "?([^"]+)|answers (\d+)$/g);
    const names = [...found].map((match) => `\`${match.slice(1).join('')}\``);
    const announces = (step: string): boolean =>
      step.includes(`${route} is removed`) ||
      (step.includes(route) && names.some((name) => step.includes(name)));
    return !steps.some(announces);
  });
}
