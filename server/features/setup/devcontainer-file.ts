// Reads a devcontainer.json. It never throws: what it cannot use becomes a warning.
import { posix } from 'node:path';
import { z } from 'zod';
import { messageOf } from '@/lib/protocol/errors';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { cutLine } from '@/lib/text/cut';
import { imageNameFault } from '@/server/sandbox/image-name';
import { parseJsonc } from '@/server/session/agent-files/jsonc';

const MAX_NAMED_KEYS = 20;
const MAX_COMMAND_CHARS = 65_536;
/** The first two are used, and the others change nothing. */
const UNDERSTOOD = ['image', 'postCreateCommand', 'name', '$schema'];
const BUILDING = ['build', 'dockerFile'];

export interface Devcontainer {
  image?: string;
  /** As a script for bash. */
  command?: string;
  warnings: string[];
}

const object = z.record(z.string(), z.unknown());
const word = z.string().refine((text) => !text.includes('\0'));
const step = z.union([word, z.array(word)]);
const steps = z.union([step.transform((only) => ({ '': only })), z.record(z.string(), step)]);

export function readDevcontainer(text: string): Devcontainer {
  let root: Record<string, unknown> | undefined;
  try {
    root = object.safeParse(parseJsonc(text) ?? {}).data;
  } catch (error) {
    return { warnings: [`It is not used. ${messageOf(error)}`] };
  }
  if (!root) return { warnings: ['It is not used. The file is not a JSON object.'] };

  const warnings = new Set(unsupported(Object.keys(root)));
  const warn = (warning: string): undefined => void warnings.add(warning);
  const image = imageOf(root.image ?? '', warn);
  const command = commandOf(root.postCreateCommand ?? '', warn);
  return { image, command, warnings: [...warnings] };
}

type Warn = (warning: string) => undefined;

const named = (key: string): string => JSON.stringify(cutLine(key, 100));

function unsupported(keys: string[]): string[] {
  const ignored = keys.filter((key) => !UNDERSTOOD.includes(key));
  if (ignored.length === 0) return [];
  const more = ignored.length > MAX_NAMED_KEYS ? ` and ${ignored.length - MAX_NAMED_KEYS} more` : '';
  const advice = ignored.some((key) => BUILDING.includes(key))
    ? ' A Dockerfile can go on the Set-up tab.'
    : '';
  const list = ignored.slice(0, MAX_NAMED_KEYS).map(named).join(', ');
  return [`Berth uses only "image" and "postCreateCommand", and ignores ${list}${more}.${advice}`];
}

function imageOf(value: unknown, warn: Warn): string | undefined {
  if (typeof value !== 'string') return warn('"image" is not used: it must be a string.');
  const name = filled(value, warn).trim();
  if (name === '') return undefined;
  const fault = imageNameFault(name);
  return fault ? warn(`"image" is not used: ${named(name)} ${fault}.`) : name;
}

function commandOf(value: unknown, warn: Warn): string | undefined {
  const parsed = steps.safeParse(value).data;
  if (!parsed)
    return warn(
      '"postCreateCommand" is not used: it must be a string, a list of strings, or an object of those.',
    );
  // Sorted, so that tidying the file asks for no new trust.
  const sorted = Object.entries(parsed).sort(([one], [other]) => (one < other ? -1 : 1));
  const lines = sorted.flatMap(([name, command]) => {
    const words = typeof command === 'string' ? ['/bin/sh', '-c', command] : command;
    if ([command].flat().join('').trim() === '') return [];
    return [{ name, line: words.map((one) => quoted(filled(one, warn))).join(' ') }];
  });
  const script = lines.length > 1 ? sideBySide(lines) : lines[0]?.line;
  const tooLong = script !== undefined && script.length > MAX_COMMAND_CHARS;
  return tooLong ? warn('"postCreateCommand" is not used: it is over 64 KB.') : script;
}

/** All of an object's commands run at once, and it fails if one does. */
function sideBySide(lines: { name: string; line: string }[]): string {
  return [
    ...lines.map(({ line }, index) => `${line} & step${index}=$!`),
    ...lines.map(
      ({ name }, index) =>
        `wait $step${index} || { failed=$?; printf '%s exited with code %s\\n' ${quoted(name)} $failed; }`,
    ),
    'exit ${failed:-0}',
  ].join('\n');
}

function quoted(text: string): string {
  return /^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** Fills the format's variables. Any other `${...}` is the shell's. */
function filled(text: string, warn: Warn): string {
  return text
    .replace(/\$\{(?:local|container)WorkspaceFolder(Basename)?\}/g, (_whole, base: string | undefined) =>
      base ? posix.basename(WORKSPACE) : WORKSPACE,
    )
    .replace(
      /\$\{(?:(?:localEnv|containerEnv|env):\w+(?::([^{}]*))?|devcontainerId)\}/g,
      // Never the server's own environment, which holds its keys.
      (whole, fallback: string | undefined) => fallback ?? warn(`${named(whole)} is left empty.`) ?? '',
    );
}
