// The OpenAPI document as plain pages: a list of the routes, and one page for each. They need no script.
import type { Handler } from 'hono';
import { html, raw } from 'hono/html';
import { z } from 'zod';
import type { Access } from './guards';
import { pagePolicy } from './origin';
import type { Site } from './preview-hosts';
import { API_PREFIX } from './route';

export const REFERENCE_PATH = '/api/docs';

const jsonSchema = z.looseObject({
  type: z.union([z.string(), z.array(z.string())]).optional(),
  description: z.string().optional(),
  enum: z.array(z.unknown()).optional(),
  required: z.array(z.string()).optional(),
  get properties() {
    return z.record(z.string(), jsonSchema).optional();
  },
  get additionalProperties() {
    return z.union([z.boolean(), jsonSchema]).optional();
  },
  get items() {
    return jsonSchema.optional();
  },
  get allOf() {
    return z.array(jsonSchema).optional();
  },
  get anyOf() {
    return z.array(jsonSchema).optional();
  },
  get oneOf() {
    return z.array(jsonSchema).optional();
  },
});

const body = z.object({
  description: z.string().optional(),
  content: z.record(z.string(), z.object({ schema: jsonSchema })).default({}),
});

const operation = z.object({
  summary: z.string(),
  description: z.string().optional(),
  'x-access': z.string(),
  parameters: z
    .array(z.object({ name: z.string(), in: z.string(), required: z.boolean(), schema: jsonSchema }))
    .default([]),
  requestBody: body.optional(),
  responses: z.record(z.string(), body),
});

const apiDocument = z.object({ paths: z.record(z.string(), z.record(z.string(), operation)) });

type Schema = z.infer<typeof jsonSchema>;
type Entry = z.infer<typeof operation> & { method: string; path: string };
type Html = ReturnType<typeof html>;

const CALLERS: Record<string, string> = {
  public: 'Anyone, without a token',
  user: 'Anyone who is signed in',
  admin: 'Admins',
  'self-or-admin': 'That user, and admins',
  'token-owner-or-admin': "The token's owner, and admins",
  'approval:answer': 'Whoever may answer the request',
  'project:view': "The project's members",
  'project:work': "The project's developers and maintainers",
  'project:manage': "The project's maintainers",
  'session:review': "Whoever may see the session, and once it has sent a plan all of the project's members",
  'session:view': 'Whoever may see the session',
  'session:drive': 'Whoever may drive the session',
  'session:manage': "The session's owner, and admins",
} satisfies Record<Access, string>;

const CONSTRAINTS = {
  format: 'format',
  minimum: 'at least',
  exclusiveMinimum: 'over',
  maximum: 'at most',
  minLength: 'min. length',
  maxLength: 'max. length',
  minItems: 'min. items',
  maxItems: 'max. items',
  pattern: 'pattern',
  default: 'default',
};

const STYLE = `
:root { color-scheme: light dark; --line: light-dark(#e1e4e9, #2c3039); --muted: light-dark(#5a6270, #9aa3b2); }
body { max-width: 64rem; margin: 0 auto; padding: 1.5rem 1rem; font: 0.875rem/1.55 system-ui, sans-serif;
  color: light-dark(#1b1f27, #e4e7ec); background: light-dark(#fff, #15171c); overflow-wrap: anywhere; }
a { color: light-dark(#2459d3, #86adff); }
h1 { font-size: 1.25rem; }
h2 { font-size: 1rem; margin-top: 2rem; }
code { font: 0.93em ui-monospace, Menlo, Consolas, 'Liberation Mono', monospace; }
small { font-size: inherit; color: var(--muted); }
ul { list-style: none; margin: 0.25rem 0; padding: 0 0 0 1rem; border-left: 1px solid var(--line); }
li { padding: 0.2rem 0; }
li p { margin: 0; }
summary { cursor: pointer; }
.routes { border: 0; padding: 0; }
.routes li { display: grid; grid-template-columns: repeat(auto-fit, minmax(20rem, 1fr)); gap: 0 1rem;
  padding: 0.35rem 0; border-top: 1px solid var(--line); }
.routes a { text-decoration: none; }`;

const nameOf = ({ method, path }: Entry): string => `${method} ${path}`;

/** Descriptions are Markdown, of which they use only code spans. */
function prose(text = ''): Html {
  const parts = text.split('`').map((part, index) => (index % 2 ? html`<code>${part}</code>` : part));
  return text ? html`<p>${parts}</p>` : html``;
}

function typeOf(schema: Schema): string {
  if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(' | ');
  const types = [schema.type ?? []].flat();
  const items = schema.items && typeOf(schema.items);
  return types.map((type) => (type === 'array' && items ? `array of ${items}` : type)).join(' | ');
}

function constraintsOf(schema: Schema): string[] {
  return Object.entries(CONSTRAINTS).flatMap(([keyword, words]) =>
    keyword in schema ? [`${words} ${JSON.stringify(schema[keyword])}`] : [],
  );
}

function field(name: string, schema: Schema, required = false): Html {
  const facts = [typeOf(schema), required ? '' : 'optional', ...constraintsOf(schema)].filter(Boolean);
  return html`<li><code><b>${name}</b></code> <small>${facts.join(', ')}</small>${shape(schema)}</li>`;
}

/** A member of a union goes by the field that tells it from the others. */
function choice(schema: Schema): Html {
  const tag = Object.entries(schema.properties ?? {}).find(([, { enum: values }]) => values?.length === 1);
  if (!tag) return html`<li><small>${typeOf(schema)}</small>${shape(schema)}</li>`;
  const summary = html`<summary><code>${tag[0]}: ${typeOf(tag[1])}</code></summary>`;
  return html`<li><details>${summary}${shape(schema)}</details></li>`;
}

function shape(schema: Schema): Html {
  const { properties = {}, required = [], additionalProperties: others, items, allOf = [] } = schema;
  const fields = Object.entries(properties).map(([name, each]) => field(name, each, required.includes(name)));
  if (typeof others === 'object') fields.push(field('(any name)', others));
  const choices = (schema.oneOf ?? schema.anyOf)?.map(choice);
  return html`${[
    prose(schema.description),
    fields.length > 0 && html`<ul>${fields}</ul>`,
    items && shape(items),
    allOf.map(shape),
    choices && html`<p><small>One of:</small></p><ul>${choices}</ul>`,
  ]}`;
}

function bodySection(title: string, { description, content }: z.infer<typeof body>): Html {
  const kinds = Object.entries(content).map(
    ([media, { schema }]) => html`<p><small>${media}</small></p>${shape(schema)}`,
  );
  return html`<h2>${title}</h2>${prose(description)}${kinds}`;
}

function routePage(entry: Entry): Html {
  const access = entry['x-access'];
  const query = entry.parameters
    .filter((parameter) => parameter.in === 'query')
    .map(({ name, schema, required }) => field(name, schema, required));
  const responses = Object.entries(entry.responses).map(([status, response]) =>
    bodySection(status === 'default' ? 'Errors' : `Response ${status}`, response),
  );
  return html`<a href="${REFERENCE_PATH}">All routes</a>
    <h1><code>${entry.method} ${API_PREFIX}${entry.path}</code></h1>
    ${prose(`${entry.summary}.`)}${prose(entry.description)}
    <h2>Access</h2><p>${CALLERS[access]} (<code>${access}</code>)</p>
    ${query.length > 0 && html`<h2>Query</h2><ul>${query}</ul>`}
    ${entry.requestBody && bodySection('Request', entry.requestBody)}${responses}`;
}

function sectionOf({ path }: Entry): string {
  if (path.startsWith('/sessions')) return 'Sessions';
  return path.startsWith('/projects') ? 'Projects' : 'People, models and the installation';
}

function listPage(entries: Entry[]): Html {
  const row = (entry: Entry): Html => {
    const link = `${REFERENCE_PATH}?route=${encodeURIComponent(nameOf(entry))}`;
    return html`<li><a href="${link}"><code>${nameOf(entry)}</code></a>${prose(entry.summary)}</li>`;
  };
  const sections = [...new Set(entries.map(sectionOf))].toSorted().toReversed();
  return html`<h1>Berth API reference</h1>
    <p>Every path is under <code>${API_PREFIX}</code>. Send a token from <a href="/settings">Settings</a> as
    <code>Authorization: Bearer TOKEN</code>. These pages are made from the
    <a href="${API_PREFIX}/openapi.json">OpenAPI document</a>.</p>
    ${sections.map((title) => {
      const rows = entries.filter((entry) => sectionOf(entry) === title).map(row);
      return html`<h2>${title}</h2><ul class="routes">${rows}</ul>`;
    })}`;
}

function entriesOf(document: object): Entry[] {
  return Object.entries(apiDocument.parse(document).paths)
    .toSorted(([one], [other]) => (one < other ? -1 : 1))
    .flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, described]) => ({
        ...described,
        method: method.toUpperCase(),
        path: path.slice(API_PREFIX.length),
      })),
    );
}

function page(title: string, content: Html): Html {
  return html`<!doctype html><html lang="en"><head><meta charset="utf-8">
    <meta name="viewport" content="width=device-width"><title>${title} · Berth</title>
    <link rel="icon" href="/icon.svg"><style>${raw(STYLE)}</style></head>
    <body><main>${content}</main></body></html>`;
}

export function serveReference(document: () => object, site: Site): Handler {
  let entries: Entry[] | undefined;
  return (context) => {
    entries ??= entriesOf(document());
    context.header('content-security-policy', pagePolicy(site));
    const asked = context.req.query('route');
    if (asked === undefined) return context.html(page('API reference', listPage(entries)));
    const entry = entries.find((each) => nameOf(each) === asked);
    if (entry) return context.html(page(asked, routePage(entry)));
    const missing = html`<h1>No such route</h1><a href="${REFERENCE_PATH}">All routes</a>`;
    return context.html(page('No such route', missing), 404);
  };
}
