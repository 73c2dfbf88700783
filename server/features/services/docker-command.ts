// Answers the sandbox's `docker` command. Whatever runs in the sandbox can send this anything, and it reaches only
// that session's declared services.
import { basename } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import { type ParseArgsConfig, parseArgs } from 'node:util';
import type { DockerRequest } from '@/lib/executor/services';
import { inTrouble, isUp, type Service } from '@/lib/protocol/services';
import { describeService, type ServiceSupervisor } from '@/server/sandbox/service-supervisor';

const MAX_LOG_LINES = 5000;
const FOLLOW_MS = 1000;

export interface DockerCall extends DockerRequest {
  services: ServiceSupervisor;
  /** The compose files that they are from. Nothing if the Set-up tab gives one, which may stand for any file's. */
  files?: string[];
  output: Writable;
  errors: Writable;
  /** Asks for the command's input, which is otherwise left to the script that runs it. */
  input(raw: boolean): Readable;
  signal: AbortSignal;
}

type Command = (args: string[], call: DockerCall) => Promise<number>;
type Options = NonNullable<ParseArgsConfig['options']>;

const flag = (short?: string) => ({ type: 'boolean', ...(short && { short }) }) as const;
const text = (short?: string) => ({ type: 'string', ...(short && { short }) }) as const;
const list = (short?: string) => ({ ...text(short), multiple: true }) as const;
/** Options that scripts pass, and that have nothing to do here. */
const idle = (...names: string[]): Options => Object.fromEntries(names.map((name) => [name, flag()]));

class Misuse extends Error {}

/** Gives the exit code. */
export async function answerDocker(call: DockerCall): Promise<number> {
  return dispatch(DOCKER, 'docker', call.args, call).catch((error: unknown) => {
    if (!(error instanceof Misuse)) throw error;
    const names = call.services.specs.map(({ name, aliases }) => [name, ...aliases].join(' = '));
    call.errors.write(
      `docker: ${error.message}
A Berth sandbox has no Docker engine. This command only manages the session's services:
  docker compose ${Object.keys(COMPOSE).join('|')}
  docker exec|logs|ps|start|stop|restart
They are: ${names.join(', ')}. They come from the project's Set-up tab and the default branch's compose file, not from the workspace.
`,
    );
    return 1;
  });
}

async function dispatch(
  commands: Record<string, Command>,
  program: string,
  [name = '', ...args]: string[],
  call: DockerCall,
): Promise<number> {
  const command = Object.hasOwn(commands, name) ? commands[name] : undefined;
  if (!command) throw new Misuse(name ? `\`${program} ${name}\` is not available.` : 'Name a command.');
  return command(args, call);
}

function parse<const Given extends Options>(
  args: string[],
  options: Given,
): ReturnType<typeof parseArgs<{ options: Given; allowPositionals: true }>> {
  try {
    return parseArgs({ args, options, allowPositionals: true });
  } catch (error) {
    const option = /'(-[^' ]+)/.exec(String(error))?.[1] ?? '';
    throw new Misuse(`The option ${option} is not available, or not in that form.`);
  }
}

/** The options before the first other word, and all from that word on. */
function split(args: string[], options: Options): [string[], string[]] {
  const { tokens } = parseArgs({ args, options, strict: false, tokens: true });
  const at = tokens.find(({ kind }) => kind === 'positional')?.index ?? args.length;
  return [args.slice(0, at), args.slice(at)];
}

/** Without any, all of them. */
function namesIn(given: string[], { services: { specs } }: DockerCall): string[] {
  if (given.length === 0) return specs.map(({ name }) => name);
  return given.map((wanted) => {
    const found =
      specs.find(({ name }) => name === wanted) ??
      specs.find(({ aliases }) => aliases.includes(wanted)) ??
      // As compose names a container: PROJECT-SERVICE-1.
      specs.find(({ name }) => [`-${name}-1`, `_${name}_1`].some((end) => wanted.endsWith(end)));
    if (!found) throw new Misuse(`There is no service or container ${wanted}.`);
    return found.name;
  });
}

/** Even with `-d` it returns only when they are ready, since a script goes on to use them. */
async function bringUp(names: string[], call: DockerCall, { strict = false } = {}): Promise<number> {
  const services = await call.services.settled(call.services.up(names), call.signal);
  for (const service of services) call.errors.write(`${describeService(service)}\n`);
  const fails = (service: Service): boolean =>
    inTrouble(service) && (strict || service.phase !== 'unhealthy');
  return services.some(fails) ? 1 : 0;
}

async function halt(names: string[], { services, errors }: DockerCall): Promise<number> {
  if (!services.controlsEach) {
    errors.write('On Kubernetes, services run for as long as the sandbox does, so they were left running.\n');
    return 0;
  }
  await services.stop(names);
  for (const name of names) errors.write(`The service ${name} is stopped.\n`);
  return 0;
}

async function printLogs(
  names: string[],
  { follow = false, tail = 'all', timestamps = false, prefix = true },
  call: DockerCall,
): Promise<number> {
  const lastAt = new Map<string, string>();
  let wanted = /^\d+$/.test(tail) ? Math.min(Number(tail), MAX_LOG_LINES) : MAX_LOG_LINES;
  for (;;) {
    for (const name of names) {
      const all = await call.services.logs(name, Math.max(wanted, 1));
      const lines = all.filter(({ at }) => wanted > 0 && at > (lastAt.get(name) ?? ''));
      lastAt.set(name, all.at(-1)?.at ?? lastAt.get(name) ?? '');
      const shown = lines.map(
        (line) => `${prefix ? `${name} | ` : ''}${timestamps ? `${line.at} ` : ''}${line.text}\n`,
      );
      await new Promise((resolve) => call.output.write(shown.join(''), resolve));
    }
    const active = ({ name, phase }: Service): boolean => names.includes(name) && isUp({ phase });
    if (!follow || !call.services.services.some(active)) return 0;
    wanted = 500;
    await delay(FOLLOW_MS, undefined, { signal: call.signal });
  }
}

const up: Command = async (args, call) => {
  const { values, positionals } = parse(args, {
    ...idle('build', 'no-build', 'remove-orphans', 'no-recreate', 'no-deps', 'quiet-pull', 'no-color'),
    detach: flag('d'),
    wait: flag(),
    'wait-timeout': text(),
    'force-recreate': flag(),
    pull: text(),
    timeout: text('t'),
  });
  const names = namesIn(positionals, call);
  if (values['force-recreate']) await halt(names, call);
  const code = await bringUp(names, call, { strict: values.wait });
  return code !== 0 || values.detach || values.wait ? code : printLogs(names, { follow: true }, call);
};

const down: Command = async (args, call) => {
  const options = { ...idle('remove-orphans'), volumes: flag('v'), timeout: text('t'), rmi: text() };
  const { values, positionals } = parse(args, options);
  const names = namesIn(positionals, call);
  if (!values.volumes) return halt(names, call);
  if (!call.services.controlsEach) {
    call.errors.write(
      'On Kubernetes only a person can empty the data of a service, with Reset in the Services panel.\n',
    );
    return 1;
  }
  for (const name of await call.services.erase(names))
    call.errors.write(`The service ${name} is stopped, and its data is gone.\n`);
  return 0;
};

function namesToStop(args: string[], call: DockerCall): string[] {
  return namesIn(parse(args, { timeout: text('t'), time: text() }).positionals, call);
}

const start: Command = (args, call) => bringUp(namesIn(parse(args, {}).positionals, call), call);
const stop: Command = (args, call) => halt(namesToStop(args, call), call);

const restart: Command = async (args, call) => {
  const names = namesToStop(args, call);
  await halt(names, call);
  return bringUp(names, call);
};

const ps: Command = async (args, call) => {
  const { values, positionals } = parse(args, { all: flag('a'), quiet: flag('q'), services: flag() });
  const names = namesIn(positionals, call);
  const services = call.services.services.filter(({ name }) => names.includes(name));
  if (values.quiet || values.services) {
    const shown = services.filter(
      ({ phase }) => values.all || ['running', 'healthy', 'unhealthy'].includes(phase),
    );
    call.output.write(shown.map(({ name }) => `${name}\n`).join(''));
    return 0;
  }
  const rows = services.map(({ name, image, phase, ports }) => [
    name,
    image,
    phase,
    ports.map(({ published, target }) => `localhost:${published}->${target}`).join(', '),
  ]);
  const table = [['NAME', 'IMAGE', 'STATUS', 'PORTS'], ...rows];
  const widthOf = (column: number): number => Math.max(...table.map((row) => row[column]?.length ?? 0));
  for (const row of table)
    call.output.write(
      `${row
        .map((cell, column) => cell.padEnd(widthOf(column)))
        .join('   ')
        .trimEnd()}\n`,
    );
  for (const service of services.filter(inTrouble)) call.errors.write(`${describeService(service)}\n`);
  return 0;
};

const LOG_OPTIONS = {
  ...idle('no-color'),
  follow: flag('f'),
  tail: text('n'),
  timestamps: flag('t'),
  'no-log-prefix': flag(),
};

function logs(prefixed: boolean): Command {
  return (args, call) => {
    const { values, positionals } = parse(args, LOG_OPTIONS);
    return printLogs(
      namesIn(positionals, call),
      { ...values, prefix: prefixed && !values['no-log-prefix'] },
      call,
    );
  };
}

const EXEC_OPTIONS = {
  interactive: flag('i'),
  tty: flag('t'),
  'no-TTY': flag('T'),
  env: list('e'),
  user: text('u'),
  workdir: text('w'),
};

/** `docker compose exec` takes input and a terminal unless it is told not to, and `docker exec` only if it is told to. */
function exec(byDefault: boolean): Command {
  return (args, call) => {
    const [options, [target, ...rest]] = split(args, EXEC_OPTIONS);
    const { values } = parse(options, EXEC_OPTIONS);
    const command = rest[0] === '--' ? rest.slice(1) : rest;
    if (target === undefined || command.length === 0)
      throw new Misuse('Name a service, and a command to run in it.');
    const [name = ''] = namesIn([target], call);
    const terminal = (values.tty || byDefault) && !values['no-TTY'] ? call.terminal : undefined;
    const variables = (values.env ?? []).map((entry) => {
      const at = entry.indexOf('=');
      if (at < 1) throw new Misuse(`Give the variable ${entry} its value: -e ${entry}=VALUE.`);
      return [entry.slice(0, at), entry.slice(at + 1)] as const;
    });
    return call.services.exec(name, {
      command,
      env: Object.fromEntries(variables),
      user: values.user,
      workingDir: values.workdir,
      terminal,
      input: values.interactive || byDefault ? call.input(terminal !== undefined) : undefined,
      output: call.output,
      errors: call.errors,
      signal: call.signal,
    });
  };
}

/** Scripts ask for it to learn whether to say `docker compose` or `docker-compose`. */
const version: Command = async (_args, { output }) => {
  output.write("Berth's docker command, for this session's services\n");
  return 0;
};

const COMPOSE: Record<string, Command> = {
  up,
  down,
  start,
  stop,
  restart,
  ps,
  logs: logs(true),
  exec: exec(true),
  version,
};

const COMPOSE_OPTIONS = {
  file: list('f'),
  'project-name': text('p'),
  'project-directory': text(),
  'env-file': list(),
  profile: list(),
  progress: text(),
  ansi: text(),
  version: flag('v'),
};

const compose: Command = (args, call) => {
  const [options, rest] = split(args, COMPOSE_OPTIONS);
  const { values } = parse(options, COMPOSE_OPTIONS);
  if (values.version) return version([], call);
  // Otherwise `-f test.yml down -v` would empty the other file's database.
  const inForce = (file: string): boolean =>
    call.files?.some((own) => basename(own) === basename(file)) ?? true;
  if (values.file && !values.file.some(inForce))
    throw new Misuse(
      `The services are those of ${call.files?.join(' and ')}, not of ${values.file.join(' and ')}.`,
    );
  return dispatch(COMPOSE, 'docker compose', rest, call);
};

const DOCKER: Record<string, Command> = {
  compose,
  exec: exec(false),
  logs: logs(false),
  ps,
  start,
  stop,
  restart,
  '--version': version,
};
