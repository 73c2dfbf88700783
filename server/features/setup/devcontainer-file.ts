// Reads a devcontainer.json. It never throws: what it cannot use becomes a warning.
import { posix } from 'node:path';
import { z } from 'zod';
import { messageOf } from '@/lib/protocol/errors';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { MAX_START_COMMANDS } from '@/lib/protocol/setup';
import type { StartCommand } from '@/lib/protocol/start';
import { cutLine } from '@/lib/text/cut';
import { imageNameFault } from '@/server/sandbox/image-name';
import { parseJsonc } from '@/server/session/agent-files/jsonc';
import { checked, Problem } from '@/server/session/agent-files/problem';
import { envFault, RESERVED_VARIABLE } from './chosen-services';
import type { BuildRequest, ComposeRequest } from './compose-file';
import { listOf, pathInRepository } from './compose-model';

const MAX_NAMED_KEYS = 20;
const MAX_COMMAND_CHARS = 65_536;
const USED = `image build dockerFile context dockerComposeFile service runServices containerEnv remoteEnv forwardPorts
  initializeCommand onCreateCommand updateContentCommand postCreateCommand postStartCommand postAttachCommand`;
/** They are about an editor, or about how it keeps its container. */
const BESIDE_THE_POINT = `name $schema customizations settings extensions portsAttributes otherPortsAttributes shutdownAction
  overrideCommand waitFor userEnvProbe updateRemoteUserUID workspaceFolder`;
const UNDERSTOOD = `${USED} ${BESIDE_THE_POINT}`.split(/\s+/);

export interface Devcontainer {
  image?: string;
  build?: BuildRequest;
  compose?: Omit<ComposeRequest, 'variables'>;
  /** These three are scripts for bash. `command` is the `postCreateCommand`. */
  onCreate?: string;
  updateContent?: string;
  command?: string;
  start?: StartCommand[];
  env?: Record<string, string>;
  ports?: number[];
  warnings: string[];
}

export const canSet = (name: string): boolean => /^[A-Za-z_]\w*$/.test(name) && !RESERVED_VARIABLE.test(name);

const object = z.record(z.string(), z.unknown());
const word = z.string().refine((text) => !text.includes('\0'));
const step = z.union([word, z.array(word)]);
const steps = z.union([step.transform((only) => ({ '': only })), z.record(z.string(), step)]);

const words = z.record(z.string(), word.nullable());
const build = z.object({
  dockerfile: word,
  context: word.default('.'),
  target: word.optional(),
  args: z.record(z.string().regex(/^[^=]+$/), z.union([word, z.number(), z.boolean()])).default({}),
  options: z.array(z.string()).default([]),
});
const compose = z.object({
  dockerComposeFile: listOf(word).refine((paths) => paths.length > 0, 'It cannot be empty'),
  service: word,
  runServices: z.array(word).optional(),
});
const port = z.int().min(1).max(65_535);
const ports = z
  .array(z.preprocess((value) => (typeof value === 'string' ? Number(value.split(':').at(-1)) : value), port))
  .max(100);

/** `folder` is the file's own, from the repository's root. */
export function readDevcontainer(text: string, folder = '.devcontainer'): Devcontainer {
  let root: Record<string, unknown> | undefined;
  try {
    root = object.safeParse(parseJsonc(text) ?? {}).data;
  } catch (error) {
    return { warnings: [`It is not used. ${messageOf(error)}`] };
  }
  if (!root) return { warnings: ['It is not used. The file is not a JSON object.'] };

  const warnings = new Set(unsupported(Object.keys(root)));
  const warn = (warning: string): undefined => void warnings.add(warning);
  const file = root;
  /** A fault costs only the key that it is in. */
  function part<Value>(
    key: string,
    read: (value: unknown) => Value | undefined,
    value = file[key],
  ): Value | undefined {
    try {
      return value === undefined || value === null ? undefined : read(value);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      return warn(`"${key}" is not used: ${error.message}`);
    }
  }
  const script = (key: string): string | undefined => part(key, (value) => scriptOf(linesOf(value, warn)));
  const start = ['postStartCommand', 'postAttachCommand'].flatMap(
    (key) => part(key, (value) => startOf(key, linesOf(value, warn))) ?? [],
  );
  const containerEnv = part('containerEnv', (value) => envOf(value, {}, warn));
  const env = { ...containerEnv, ...part('remoteEnv', (value) => envOf(value, containerEnv ?? {}, warn)) };
  if (file.initializeCommand)
    warn('"initializeCommand" never runs here, because it would run on the server.');
  // Older files have these two keys at the top.
  const building = {
    dockerfile: file.dockerFile,
    context: file.context,
    ...object.safeParse(file.build).data,
  };
  return {
    image: imageOf(file.image ?? '', warn),
    build: part('build', () => buildOf(building, folder, warn), file.build ?? file.dockerFile),
    compose: part('dockerComposeFile', () => composeOf(file, folder, warn)),
    onCreate: script('onCreateCommand'),
    updateContent: script('updateContentCommand'),
    command: script('postCreateCommand'),
    start: start.length > 0 ? start : undefined,
    env: Object.keys(env).length > 0 ? env : undefined,
    ports: part('forwardPorts', (value) => [...new Set(checked(ports, value))]),
    warnings: [...warnings].slice(0, MAX_NAMED_KEYS),
  };
}

type Warn = (warning: string) => undefined;

const named = (key: string): string => JSON.stringify(cutLine(key, 100));

function unsupported(keys: string[]): string[] {
  const ignored = keys.filter((key) => !UNDERSTOOD.includes(key));
  if (ignored.length === 0) return [];
  const more = ignored.length > MAX_NAMED_KEYS ? ` and ${ignored.length - MAX_NAMED_KEYS} more` : '';
  const list = ignored.slice(0, MAX_NAMED_KEYS).map(named).join(', ');
  return [`Berth ignores ${list}${more}.`];
}

function imageOf(value: unknown, warn: Warn): string | undefined {
  if (typeof value !== 'string') return warn('"image" is not used: it must be a string.');
  const name = filled(value, warn).trim();
  if (name === '') return undefined;
  const fault = imageNameFault(name);
  return fault ? warn(`"image" is not used: ${named(name)} ${fault}.`) : name;
}

function pathOf(folder: string, written: string, warn: Warn): string {
  const path = pathInRepository(folder, filled(written, warn));
  if (path === undefined) throw new Problem(`${named(written)} is outside the repository.`);
  return path;
}

function buildOf(value: unknown, folder: string, warn: Warn): BuildRequest {
  const { dockerfile, context, target, args, options } = checked(build, value);
  if (options.length > 0) warn('Berth ignores "build.options".');
  return {
    dockerfile: pathOf(folder, dockerfile, warn),
    context: pathOf(folder, context, warn),
    args: Object.fromEntries(
      Object.entries(args).map(([name, given]) => [name, filled(String(given), warn)]),
    ),
    target,
  };
}

function composeOf(file: unknown, folder: string, warn: Warn): Devcontainer['compose'] {
  const { dockerComposeFile, service, runServices } = checked(compose, file);
  return {
    paths: dockerComposeFile.map((path) => pathOf(folder, path, warn)),
    main: service,
    only: runServices,
  };
}

/** `${containerEnv:NAME}` knows only `earlier`, since the image's own variables are not read here. */
function envOf(value: unknown, earlier: Record<string, string>, warn: Warn): Record<string, string> {
  const known = new Map(Object.entries(earlier));
  let room = MAX_COMMAND_CHARS;
  const lookUp = (whole: string, name: string): string => {
    const found = known.get(name) ?? whole;
    if ((room -= found.length) < 0) throw new Problem('Its variables are over 64 KB.');
    return found;
  };
  const entries = Object.entries(checked(words, value)).flatMap(([name, text]): [string, string][] => {
    if (text === null) return [];
    if (canSet(name))
      return [[name, filled(text.replace(/\$\{containerEnv:(\w+)(?::[^{}]*)?\}/g, lookUp), warn)]];
    warn(`The variable ${named(name)} is ignored: Berth sets it itself, or it is no valid name.`);
    return [];
  });
  const env = Object.fromEntries(entries);
  const fault = envFault(env);
  if (fault) throw new Problem(fault);
  return env;
}

type Line = { name: string; line: string };

function linesOf(value: unknown, warn: Warn): Line[] {
  const parsed = steps.safeParse(value).data;
  if (!parsed) throw new Problem('it must be a string, a list of strings, or an object of those.');
  // Sorted, so that tidying the file asks for no new trust.
  const sorted = Object.entries(parsed).sort(([one], [other]) => (one < other ? -1 : 1));
  return sorted.flatMap(([name, command]) => {
    const parts = typeof command === 'string' ? ['/bin/sh', '-c', command] : command;
    if ([command].flat().join('').trim() === '') return [];
    return [{ name, line: parts.map((one) => quoted(filled(one, warn))).join(' ') }];
  });
}

function scriptOf(lines: Line[]): string | undefined {
  const script = lines.length > 1 ? sideBySide(lines) : lines[0]?.line;
  if (script && script.length > MAX_COMMAND_CHARS) throw new Problem('it is over 64 KB.');
  return script;
}

function startOf(key: string, lines: Line[]): StartCommand[] {
  if (lines.length > MAX_START_COMMANDS / 2)
    throw new Problem(`it has over ${MAX_START_COMMANDS / 2} commands.`);
  const stem = key.replace('Command', '');
  const start = lines.map(({ name, line }) => ({
    name: `${stem} ${name.replace(/[^\p{L}\p{N}._-]+/gu, '-').slice(0, 50)}`.trim(),
    command: line,
  }));
  if (new Set(start.map(({ name }) => name)).size < start.length)
    throw new Problem('two of its names are too alike.');
  if (start.some(({ command }) => command.length > MAX_COMMAND_CHARS)) throw new Problem('it is over 64 KB.');
  return start;
}

/** All of an object's commands run at once, and it fails if one does. */
function sideBySide(lines: Line[]): string {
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
