// What a session's branch may be called, and the name that a project's pattern gives it.
import { PLACEHOLDERS } from '@/lib/protocol/branches';
import { headOf } from '@/lib/text/cut';
import { Refusal } from '@/server/platform/refusal';

export type NameParts = Partial<Record<(typeof PLACEHOLDERS)[number], string>> & { id: string };

/** A ref is a file, and those of a team's tasks are longer still. */
const MAX_NAME_BYTES = 200;
const MAX_PART_BYTES = 40;

/** The rules of `git check-ref-format`, and then names that git would take for something else. */
const FAULTS: [RegExp, string][] = [
  [/\s/u, 'cannot contain spaces'],
  [/[\p{Cc}\p{Cf}\p{Cs}]/u, 'cannot contain control or invisible characters'],
  [/[~^:?*[\\]/, 'cannot contain any of ~ ^ : ? * [ \\'],
  [/\.\.|@\{|\/\//, 'cannot contain "..", "@{" or "//"'],
  [/^[-/]/, 'cannot begin with "-" or "/"'],
  [/[./]$/, 'cannot end with "." or "/"'],
  [/(^|\/)\.|\.lock(\/|$)/, 'cannot have a part that begins with "." or ends with ".lock"'],
  [/^(refs|heads|tags|remotes|origin)\//, 'goes without a prefix such as "origin/" or "refs/heads/"'],
  [/^(@|([A-Z_]+_)?HEAD|[0-9a-f]{40})$/, 'cannot be a word that git takes for a commit'],
];

/** Completes "A branch's name ...". */
export function faultOfName(name: string): string | undefined {
  if (name === '') return 'cannot be empty';
  if (Buffer.byteLength(name) > MAX_NAME_BYTES) return `can have at most ${MAX_NAME_BYTES} bytes`;
  return FAULTS.find(([pattern]) => pattern.test(name))?.[1];
}

/** The one of `branches` beside which git, or a host that ignores case, cannot have this one. */
export function clashOf(name: string, branches: string[]): string | undefined {
  const own = `${name.toLowerCase()}/`;
  return branches.find((branch) => {
    const other = `${branch.toLowerCase()}/`;
    return own.startsWith(other) || other.startsWith(own);
  });
}

function slugOf(text: string): string {
  const plain = text
    .normalize('NFKD')
    .replaceAll(/(?<=[a-z])\p{M}+/giu, '')
    .normalize('NFC');
  let slug = headOf(plain.toLowerCase().replaceAll(/[^\p{L}\p{M}\p{N}]+/gu, '-'), MAX_PART_BYTES);
  while (Buffer.byteLength(slug) > MAX_PART_BYTES) slug = headOf(slug, slug.length - 1);
  return slug.replaceAll(/^-|-$/g, '');
}

/** A part that is missing goes with its separator. If nothing follows the last slash then, the id does. */
function fill(pattern: string, parts: NameParts): string {
  const values = new Map(PLACEHOLDERS.map((name) => [`{${name}}`, slugOf(parts[name] ?? '')]));
  const segments = pattern
    .split('/')
    .map((segment) =>
      segment
        .replaceAll(/\{\w+\}/g, (placeholder) => values.get(placeholder) || '\0')
        .replaceAll(/^(\0[-_.]*)+|[-_.]*\0/g, ''),
    );
  return [...segments.slice(0, -1).filter(Boolean), segments.at(-1) || parts.id].join('/');
}

export function requirePattern(pattern: string): void {
  const refuse = (message: string): Refusal => new Refusal(400, 'invalid_request', message);
  const known = PLACEHOLDERS.map((name) => `{${name}}`);
  const rest = known.reduce((text, placeholder) => text.replaceAll(placeholder, 'x'), pattern);
  const [unknown] = /\{[^{}]*\}?|\}/.exec(rest) ?? [];
  if (unknown) throw refuse(`The pattern has "${unknown}". It can have ${known.join(', ')}.`);
  if (rest === pattern) throw refuse('The pattern needs a part that differs between sessions, such as {id}.');
  const fault = faultOfName(rest);
  if (fault) throw refuse(`A branch's name ${fault}.`);
}

/** The pattern's name if that is free, and otherwise the nearest that is. */
export function nameFrom(pattern: string, parts: NameParts, taken: string[]): string {
  const name = fill(pattern, parts);
  const flat = name.replaceAll('/', '-');
  const choices = [
    name,
    ...(name.includes(parts.id) ? [flat] : [`${name}-${parts.id}`, `${flat}-${parts.id}`]),
  ];
  return choices.find((one) => !faultOfName(one) && !clashOf(one, taken)) ?? `berth-${parts.id}`;
}
