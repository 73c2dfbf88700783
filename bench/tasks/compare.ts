// Runs a folder of tasks with the local model through Berth, opencode and Claude Code, and prints one table.
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { parseArgs } from 'node:util';
import { z } from 'zod';
import { install } from '@/bench/harness/peers';
import { type Exchange, localModel, refusalsIn, startRelay } from '@/e2e/live/local-model';
import { type Berth, startBerth } from '@/e2e/support/berth';
import { messageOf } from '@/lib/protocol/errors';
import { cutLine } from '@/lib/text/cut';
import { attempt, type Ending, type Result } from '@/server/cli/eval/attempt';
import { limitsIn, TASK_OPTIONS } from '@/server/cli/eval/eval';
import { table, verdictOf } from '@/server/cli/eval/report';
import { fillWorkspace, runScript } from '@/server/cli/eval/scripts';
import { entriesOf, readTasks, type Task, TEST_SCRIPT, testsOf } from '@/server/cli/eval/tasks';
import { printable } from '@/server/cli/terminal';
import { packageFile } from '@/server/platform/package-files';
import { CONTENDERS, type Contender, runConfined } from './confined-peers';

/** `log` is what the harness itself said or stored. */
type Outcome = Pick<Result, 'status' | 'ending' | 'tests' | 'seconds'> & {
  exchanges: Exchange[];
  log: unknown;
};

const { values, positionals } = parseArgs({
  options: { ...TASK_OPTIONS, agent: { type: 'string', multiple: true } },
  allowPositionals: true,
});
const limits = limitsIn(values);
const folder = positionals[0] ? resolve(process.env.INIT_CWD ?? '.', positionals[0]) : packageFile('evals');
const tasks = readTasks(folder, { only: values.task, skip: values.skip });
const model = localModel();
const records = packageFile('.cache', 'task-runs', new Date().toISOString().replaceAll(':', '-'));
const stop = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => stop.abort());

/** The servers' defaults differ from one API to the next, and one rambling reply could take a task's whole time. */
const SAMPLING = { temperature: 0.2, top_p: 0.9, max_tokens: 400 };

const withTools = z.object({ tools: z.array(z.unknown()).min(1) });
const offersTools = (body: string): boolean =>
  body.includes('"tools"') && withTools.safeParse(JSON.parse(body)).success;
/** A step is a whole reply to a request that offers tools. Titles and the like offer none. */
const stepsIn = (exchanges: Exchange[]): number =>
  exchanges.filter(({ body, status, complete }) => status === 200 && complete && offersTools(body)).length;

/** As the model's server counted them, in either format. */
function tokensIn(exchanges: Exchange[], ...fields: string[]): number {
  const last = (answer: string, field: string): number =>
    Number([...answer.matchAll(new RegExp(`"${field}":(\\d+)`, 'g'))].at(-1)?.[1] ?? 0);
  return exchanges
    .flatMap(({ answer }) => fields.map((field) => last(answer, field)))
    .reduce((a, b) => a + b, 0);
}

/** A server goes on reading a prompt whose sender was stopped, and that must not cost the next agent its time. */
async function untilModelIsFree(): Promise<void> {
  const body = JSON.stringify({
    model: model.name,
    max_tokens: 1,
    messages: [{ role: 'user', content: 'Hi' }],
  });
  // Not with fetch, which waits five minutes at most.
  const asking = request(`${model.url}/v1/chat/completions`, {
    method: 'POST',
    agent: false,
    signal: stop.signal,
  });
  await once(asking.end(body), 'response').then(
    ([answer]) => text(answer),
    (error: unknown) => {
      if (!stop.signal.aborted) throw error;
    },
  );
}

class Arena {
  constructor(
    private readonly berth: Berth,
    private readonly projectId: string,
  ) {}

  get #server(): { url: string; token: string; patienceMs: number } {
    return { url: this.berth.url, token: this.berth.adminToken, patienceMs: 0 };
  }

  async ours(task: Task): Promise<Outcome> {
    const { api } = this.berth;
    const relay = await startRelay(model.url, { fields: SAMPLING });
    try {
      const { id: endpointId } = await api.json(z.object({ id: z.string() }), 'POST', '/model-endpoints', {
        name: relay.url,
        api: 'openai-chat',
        baseUrl: `${relay.url}/v1`,
        model: model.name,
        contextTokens: model.window,
      });
      const setting = { server: this.#server, projectId: this.projectId, endpointId, offline: true, limits };
      const result = await attempt({ ...setting, stop: stop.signal }, task);
      const id = result.transcript?.split('/').at(-1);
      const log = { fault: result.fault, events: id && (await api.events(id)) };
      // A peer that ends with an error has failed, and so has Berth.
      const ending = result.fault ? 'gave_up' : result.ending;
      return {
        ...result,
        status: result.fault ? 'failed' : result.status,
        ending,
        exchanges: relay.exchanges,
        log,
      };
    } finally {
      relay.close();
    }
  }

  async theirs(contender: Contender, task: Task): Promise<Outcome> {
    const place = mkdtempSync(join(this.berth.folder, 'peer-'));
    const socket = `${place}.sock`;
    const outOfSteps = new AbortController();
    const relay = await startRelay(model.url, {
      socket,
      fields: SAMPLING,
      admits(_body, earlier) {
        if (stepsIn(earlier) >= limits.steps) outOfSteps.abort();
        return !outOfSteps.signal.aborted;
      },
    });
    const outOfTime = AbortSignal.timeout(limits.seconds * 1000);
    const signal = AbortSignal.any([stop.signal, outOfSteps.signal, outOfTime]);
    const startedAt = Date.now();
    const work = { model, task, folder: place, socket, stop: signal };
    const log = await runConfined(contender, work).finally(() => relay.close());
    const seconds = (Date.now() - startedAt) / 1000;
    const byItself = log.exitCode === 0 ? 'finished' : 'gave_up';
    const ending: Ending = outOfSteps.signal.aborted
      ? 'step_limit'
      : outOfTime.aborted
        ? 'time_limit'
        : byItself;
    if (relay.exchanges.length === 0) console.error(printable(`  It asked the model nothing: ${log.output}`));
    return { ...(await this.#judge(task, place)), ending, seconds, exchanges: relay.exchanges, log };
  }

  /** A peer's files are tested in a session of Berth's, just as Berth's own are. */
  async #judge(task: Task, place: string): Promise<Pick<Result, 'status' | 'tests'>> {
    const id = await this.berth.api.createSession(this.projectId, { offline: true });
    try {
      await fillWorkspace(this.#server, id, entriesOf(place, 'workspace'));
      const script = { files: testsOf(task), path: TEST_SCRIPT, seconds: limits.testSeconds };
      const tests = await runScript(this.#server, id, script);
      return { status: tests.exitCode === 0 ? 'passed' : 'failed', tests };
    } catch (error) {
      console.error(printable(`  It could not be judged: ${messageOf(error)}`));
      return { status: 'fault' };
    } finally {
      await this.berth.api.request('DELETE', `/sessions/${id}`);
    }
  }
}

function tableOf(outcomes: Map<string, Outcome[]>): string {
  const row = (label: string, cell: (all: Outcome[]) => string | number): string[] => [
    label,
    ...[...outcomes.values()].map((all) => cell(all).toLocaleString('en')),
  ];
  const asked = (all: Outcome[]): Exchange[] => all.flatMap(({ exchanges }) => exchanges);
  const inputOf = (exchanges: Exchange[]): number =>
    tokensIn(exchanges, 'prompt_tokens', 'input_tokens', 'cache_read_input_tokens');
  const first = (all: Outcome[]): Exchange[] =>
    asked(all)
      .filter(({ body }) => offersTools(body))
      .slice(0, 1);
  return table([
    ['', ...outcomes.keys()],
    ...tasks.map(({ name }, index) => row(name, (all) => verdictOf(all[index] ?? { status: 'not_run' }))),
    row('Passed', (all) => `${all.filter(({ status }) => status === 'passed').length} of ${all.length}`),
    row('Steps', (all) => stepsIn(asked(all))),
    row('Refused requests', (all) => refusalsIn(asked(all)).length),
    row(
      'Tokens in the first step',
      (all) => inputOf(first(all)) || tokensIn(first(all), 'n_prompt_tokens') || 'unknown',
    ),
    row('Tokens in', (all) => inputOf(asked(all))),
    row('Tokens out', (all) => tokensIn(asked(all), 'completion_tokens', 'output_tokens')),
    row('Seconds', (all) => Math.round(all.reduce((sum, { seconds }) => sum + seconds, 0))),
  ]);
}

const everyone = [
  { id: 'berth', label: 'Berth', play: (arena: Arena, task: Task) => arena.ours(task) },
  ...CONTENDERS.map((contender) => ({
    id: contender.peer.name.toLowerCase().replace(' ', '-'),
    label: `${contender.peer.name} ${contender.peer.version}`,
    play: (arena: Arena, task: Task) => {
      install(contender.peer);
      return arena.theirs(contender, task);
    },
  })),
];
if (values.agent?.some((wanted) => !everyone.some(({ id }) => id === wanted)))
  throw new Error(`--agent takes ${everyone.map(({ id }) => id).join(', ')}.`);
const agents = everyone.filter(({ id }) => values.agent?.includes(id) ?? true);
const outcomes = new Map<string, Outcome[]>(agents.map(({ label }) => [label, []]));

const berth = await startBerth();
try {
  const arena = new Arena(berth, await berth.api.createProject());
  mkdirSync(records, { recursive: true });
  // One agent after another, so that each finds its own prompt in the server's cache.
  for (const { id, label, play } of agents) {
    for (const task of tasks) {
      if (stop.signal.aborted) break;
      console.error(`${task.name}, by ${label}`);
      const outcome = await play(arena, task);
      if (stop.signal.aborted) break;
      const refusals = refusalsIn(outcome.exchanges)
        .slice(0, 1)
        .map((said) => cutLine(said, 300));
      console.error(
        printable(
          `  ${[`${verdictOf(outcome)} after ${Math.round(outcome.seconds)} s`, ...refusals].join(': ')}`,
        ),
      );
      writeFileSync(
        join(records, `${task.name.replaceAll('/', '-')}.${id}.json`),
        JSON.stringify(outcome, null, 2),
      );
      outcomes.get(label)?.push(outcome);
      if (outcome.ending === 'time_limit') await untilModelIsFree();
    }
  }
} finally {
  console.log(`\n${model.name} on ${model.server}, with a window of ${model.window} tokens.`);
  console.log(`A task may take ${limits.steps} steps and ${limits.seconds} seconds.\n\n${tableOf(outcomes)}`);
  console.log(`\nEvery request and reply is in ${records}.`);
  await berth.dispose();
}
