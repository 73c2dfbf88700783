// `berth eval`: a folder of tasks, one after another, on one of a server's model endpoints.
import { z } from 'zod';
import { MAX_SCRIPT_SECONDS } from '@/lib/protocol/scripts';
import { request, type Server, serverIn } from '@/server/cli/client/requests';
import { EXIT, type ExitCode, Failure } from '@/server/cli/exit';
import { flush, jsonLine, parseOptions, print, printable, tell } from '@/server/cli/terminal';
import { attempt, type Limits, notRun, type Result, type Setting } from './attempt';
import { reportOf, totalsOf, verdictOf } from './report';
import { readTasks, type Task } from './tasks';

const USAGE = `Usage: berth eval DIR [OPTIONS]

Runs each task under DIR on the server at BERTH_URL, with the API token in BERTH_TOKEN, and reports the passes.
A task is a folder with instruction.md, workspace/ and tests/test.sh. Ctrl-C stops the agent and the run.

Options:
  --endpoint NAME         The model endpoint, by name or id (default: the server's)
  --task GLOB             Run only these tasks. It can be repeated
  --skip GLOB             Leave these out. It can be repeated
  --steps N               The most replies of the model in a task (default 50)
  --timeout SECONDS       The agent's time for a task (default 900)
  --test-timeout SECONDS  The time for a task's tests (default 300)
  --offline               Let neither the agent nor the tests reach any host
  --json                  Print the report as JSON
  --reconnect SECONDS     How long to wait for a server that went away (default 120)

Exit codes: 0 every task was judged, 2 bad usage or task, 3 a fault of the server or the model, 130 Ctrl-C.`;

/** The options that choose the tasks and limit them. */
export const TASK_OPTIONS = {
  task: { type: 'string', multiple: true },
  skip: { type: 'string', multiple: true },
  steps: { type: 'string', default: '50' },
  timeout: { type: 'string', default: '900' },
  'test-timeout': { type: 'string', default: '300' },
} as const;

const OPTIONS = {
  ...TASK_OPTIONS,
  endpoint: { type: 'string' },
  offline: { type: 'boolean', default: false },
  json: { type: 'boolean', default: false },
  reconnect: { type: 'string', default: '120' },
  help: { type: 'boolean', short: 'h' },
} as const;

// Only what is used, so that a newer server's answers fit too.
const named = z.object({ id: z.string(), name: z.string() });
const projectList = z.object({ projects: z.array(named.extend({ gitUrl: z.string().nullable() })) });
const endpoint = named.extend({ model: z.string(), ready: z.boolean(), allowed: z.boolean() });
const endpointList = z.object({ defaultId: z.string(), endpoints: z.array(endpoint) });

const misuse = (fault: string): Failure => new Failure(EXIT.usage, `${fault}\nSee berth eval --help.`);

export async function evaluate(args: string[]): Promise<void> {
  const { values, positionals } = parseOptions(args, OPTIONS, misuse);
  if (values.help) return console.log(USAGE);
  const [folder] = positionals;
  if (!folder || positionals.length > 1) throw misuse('eval takes one DIR.');
  const limits = limitsIn(values);
  const tasks = readTasks(folder, { only: values.task, skip: values.skip });
  const server = serverIn(process.env, values.reconnect, misuse);
  const projectId = await ownProject(server);
  const { id, name, model } = await chooseEndpoint(server, projectId, values.endpoint);

  const stop = new AbortController();
  let exitCode: ExitCode | undefined;
  for (const signal of ['SIGINT', 'SIGTERM'] as const) {
    process.on(signal, () => {
      if (exitCode) process.exit(exitCode);
      exitCode = EXIT[signal];
      tell('Stopping the agent. Press Ctrl-C again to leave without waiting.');
      stop.abort();
    });
  }
  tell(`Evaluating ${model} at ${name}.`);
  const setting = { server, projectId, endpointId: id, offline: values.offline, limits, stop: stop.signal };
  const results = await runAll(setting, tasks);

  const report = { endpoint: { id, name, model }, limits, totals: totalsOf(results), tasks: results };
  print(values.json ? jsonLine(report) : printable(reportOf(results)));
  await flush();
  process.exit(exitCode ?? (report.totals.faults > 0 ? EXIT.server : EXIT.finished));
}

export function limitsIn(values: Record<'steps' | 'timeout' | 'test-timeout', string>): Limits {
  const whole = (option: keyof typeof values): number => {
    const value = Number(values[option]);
    if (/^\d+$/.test(values[option]) && value >= 1 && value <= MAX_SCRIPT_SECONDS) return value;
    throw misuse(`--${option} must be a whole number from 1 to ${MAX_SCRIPT_SECONDS}.`);
  };
  return { steps: whole('steps'), seconds: whole('timeout'), testSeconds: whole('test-timeout') };
}

/** All of a person's runs share one empty project. */
async function ownProject(server: Server): Promise<string> {
  const me = await request(server, 'GET', '/me', named);
  const name = `Evaluations by ${me.name}`.slice(0, 100).trim();
  const { projects } = await request(server, 'GET', '/projects', projectList);
  const found = projects.find((project) => project.name === name && project.gitUrl === null);
  return (found ?? (await request(server, 'POST', '/projects', named, { body: { name } }))).id;
}

async function chooseEndpoint(
  server: Server,
  projectId: string,
  wanted?: string,
): Promise<z.infer<typeof endpoint>> {
  const { defaultId, endpoints } = await request(
    server,
    'GET',
    `/projects/${projectId}/models`,
    endpointList,
  );
  const byId = endpoints.filter(({ id }) => id === (wanted ?? defaultId));
  const byName = endpoints.filter(({ name }) => name.toLowerCase() === wanted?.toLowerCase());
  const [chosen, ...others] = byId.length > 0 ? byId : byName;
  if (!chosen || others.length > 0) {
    const fault = chosen ? 'Several endpoints are' : 'No endpoint is';
    const list = endpoints.map(({ id, name, model }) => `\n  ${name} (${model}), with the id ${id}`).join('');
    throw new Failure(
      EXIT.usage,
      `${fault} named "${wanted ?? defaultId}". Give --endpoint one of these:${list}`,
    );
  }
  const refused = (why: string): Failure => new Failure(EXIT.server, `The endpoint ${chosen.name} ${why}`);
  if (!chosen.ready) throw refused('has no key. An admin adds one under Admin > Models.');
  if (!chosen.allowed)
    throw refused(`is not allowed in ${server.url}/projects/${projectId}. Allow it there.`);
  return chosen;
}

async function runAll(setting: Setting, tasks: Task[]): Promise<Result[]> {
  const results: Result[] = [];
  for (const task of tasks) {
    if (setting.stop.aborted || results.some(({ fault }) => fault?.lasting)) {
      results.push(notRun(task));
      continue;
    }
    tell(`[${results.length + 1}/${tasks.length}] ${task.name}`);
    const result = await attempt(setting, task);
    tell(`  ${[verdictOf(result), result.fault?.message].filter(Boolean).join(': ')}`);
    results.push(result);
  }
  return results;
}
