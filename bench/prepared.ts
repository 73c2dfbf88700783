// How soon a session and a fork that start from a prepared workspace run their first command, against the time that
// the set-up command takes in a session. Without BERTH_BENCH_REPOSITORY, npm installs packages that are made up here.
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { z } from 'zod';
import { call, say, type ScriptedModel, startScriptedModel } from '@/e2e/model/scripted-model';
import { type Berth, startBerth } from '@/e2e/support/berth';
import { listen } from '@/e2e/support/listen';
import { installationOf } from '@/e2e/support/remove-from-docker';
import { createRepository } from '@/e2e/support/repository';
import { until } from '@/e2e/support/until';
import { checkpointList } from '@/lib/protocol/checkpoints';
import { preparedWorkspace } from '@/lib/protocol/prepared';
import { sessionSetup } from '@/lib/protocol/setup';
import { archive } from '@/server/sandbox/docker/archive';
import { connectEngine } from '@/server/sandbox/docker/engine';
import { LABEL } from '@/server/sandbox/labels';
import { type Figures, ms, percentile, timed } from './measure';

const PACKAGES = 400;
const FILES_EACH = 100;
const FILE_BYTES = 16_000;
const PACKAGE_HOST = '127.0.0.2';
const ROUNDS = 5;
export const LIMIT_MS = 30 * 60_000;
/** It waits for set-up, as a test command does, and then takes no time of its own. */
const FIRST_COMMAND = '/bin/true && echo reached';

const created = z.object({ id: z.string() });
const dockerUsage = z.object({
  Volumes: z.array(
    z.object({
      Labels: z.record(z.string(), z.string()).nullish(),
      UsageData: z.object({ Size: z.number() }),
    }),
  ),
});

export interface Subject {
  gitUrl: (berth: Berth) => string;
  command: string;
  hosts: string[];
  close?: () => void;
}

export async function benchSubject(): Promise<Subject> {
  const { BERTH_BENCH_REPOSITORY: given, BERTH_BENCH_SETUP: command = 'npm ci' } = process.env;
  const hosts = (process.env.BERTH_BENCH_HOSTS ?? 'registry.npmjs.org').split(',');
  return given ? { gitUrl: () => given, command, hosts } : madeUpProject();
}

export function networkSettings(): Record<string, string | undefined> {
  const { HTTPS_PROXY, NO_PROXY, NODE_EXTRA_CA_CERTS } = process.env;
  return { HTTPS_PROXY, NO_PROXY, NODE_EXTRA_CA_CERTS };
}

export async function preparedBench(): Promise<Figures> {
  const subject = await benchSubject();
  const model = await startScriptedModel();
  const figures: Figures = {};
  try {
    for (const backend of ['docker', 'bubblewrap'] as const) {
      const berth = await startBerth({ model, backend, env: networkSettings() });
      const measured = await measure(berth, model, subject).finally(() => berth.dispose());
      for (const [label, value] of Object.entries(measured)) figures[`${backend}: ${label}`] = value;
    }
    return figures;
  } finally {
    subject.close?.();
    await model.close();
  }
}

async function madeUpProject(): Promise<Subject> {
  const files = Array.from({ length: FILES_EACH }, (_, n) => ({
    name: `package/lib/${n % 10}/${n}.js`,
    // Source code shrinks to about a quarter.
    content: randomBytes(FILE_BYTES / 4)
      .toString('hex')
      .repeat(2),
  }));
  const tarballs = new Map<string, Buffer>();
  for (let n = 0; n < PACKAGES; n++) {
    const manifest = {
      name: 'package/package.json',
      content: JSON.stringify({ name: `p${n}`, version: '1.0.0' }),
    };
    tarballs.set(`p${n}`, gzipSync(await buffer(archive([manifest, ...files])), { level: 1 }));
  }
  const server = createServer(({ url = '' }, response) => response.end(tarballs.get(url.slice(1, -4))));
  const url = `http://${PACKAGE_HOST}:${await listen(server, PACKAGE_HOST)}`;
  const dependencies = Object.fromEntries([...tarballs.keys()].map((name) => [name, `${url}/${name}.tgz`]));
  const project = { '.gitignore': 'node_modules/\n', 'package.json': JSON.stringify({ dependencies }) };
  return {
    gitUrl: ({ folder }) => createRepository(folder, project).path,
    command: 'npm install --no-audit --no-package-lock',
    hosts: [PACKAGE_HOST],
    close: () => server.close().closeAllConnections(),
  };
}

export async function addProject(berth: Berth, { gitUrl, hosts }: Subject): Promise<string> {
  const { api } = berth;
  const { id: project } = await api.json(created, 'POST', '/projects', {
    name: 'app',
    gitUrl: gitUrl(berth),
  });
  const allow = hosts.map((host) => `WebFetch(domain:${host})`);
  await api.request('PUT', '/installation/network', { privateHosts: hosts });
  await api.request('PUT', `/projects/${project}/rules`, { allow, ask: [], deny: [] });
  return project;
}

async function measure(berth: Berth, model: ScriptedModel, subject: Subject): Promise<Figures> {
  const { api } = berth;
  const { command } = subject;
  const project = await addProject(berth, subject);

  /** Gives the time at which its command had run. */
  async function firstCommand(id: string): Promise<number> {
    let reachedAt = 0;
    const note = (): ReturnType<typeof say> => {
      reachedAt = performance.now();
      return say('Done.');
    };
    model.script([call('Bash', { command: FIRST_COMMAND }), note]);
    await api.send(id, 'Go.');
    await api.untilIdle(id, LIMIT_MS);
    const output = model.requests.at(-1)?.results[0]?.text;
    if (output?.trim() !== 'reached') throw new Error(`The first command gave: ${output}`);
    return reachedAt;
  }
  const runOf = async (id: string) => (await api.json(sessionSetup, 'GET', `/sessions/${id}/setup`)).run;

  // It is there before the set-up command is, and so gets no copy.
  const plain = await api.createSession(project);
  await firstCommand(plain);
  await api.request('PUT', `/projects/${project}/setup`, { command });
  const {
    status,
    failure,
    log,
    bytes = 0,
  } = await until(
    'the preparation',
    async () => {
      const { prepared } = await api.json(
        z.object({ prepared: preparedWorkspace }),
        'GET',
        `/projects/${project}/setup`,
      );
      return prepared.status !== 'building' && prepared;
    },
    LIMIT_MS,
  );
  if (status !== 'ready') throw new Error(`${failure}\n${log}`);
  const setup = await timed(async () => {
    await api.request('POST', `/sessions/${plain}/setup/run`);
    await until('the set-up', async () => (await runOf(plain))?.end, LIMIT_MS);
  });
  if ((await runOf(plain))?.end?.exitCode !== 0) throw new Error((await runOf(plain))?.log);
  await api.request('DELETE', `/sessions/${plain}`);

  const before = await diskUsed(berth);
  const times = { session: [] as number[], fork: [] as number[] };
  const start = async (kind: keyof typeof times, create: () => Promise<string>): Promise<string> => {
    const began = performance.now();
    const id = await create();
    times[kind].push((await firstCommand(id)) - began);
    if (!(await runOf(id))?.log.includes('did not run again'))
      throw new Error(`A ${kind} ran the set-up itself.`);
    return id;
  };
  for (let round = 0; round < ROUNDS; round++) {
    const id = await start('session', () => api.createSession(project));
    const { checkpoints } = await api.json(checkpointList, 'GET', `/sessions/${id}/checkpoints`);
    const body = { checkpointId: checkpoints.at(-1)?.id };
    await start('fork', async () => (await api.json(created, 'POST', `/sessions/${id}/forks`, body)).id);
  }
  const each = ((await diskUsed(berth)) - before) / (2 * ROUNDS);

  const against = (values: number[]): string => {
    const median = percentile(values, 50);
    return `${(median / setup).toFixed(3)} × set-up (median ${ms(median)}, slowest ${ms(Math.max(...values))})`;
  };
  const megabytes = (count: number): string => `${(count / 2 ** 20).toFixed(1)} MB`;
  return {
    'set-up in a session': ms(setup),
    'new session to first command': against(times.session),
    'fork to first command': against(times.fork),
    'prepared workspace': megabytes(bytes),
    'disk for each further session': megabytes(each),
  };
}

async function diskUsed({ dataDir, env }: Berth): Promise<number> {
  if (env.BERTH_SANDBOX === 'bubblewrap')
    return (
      Number.parseInt(execFileSync('du', ['-sk', join(dataDir, 'sandboxes')], { encoding: 'utf8' }), 10) *
      1024
    );
  const { docker } = await connectEngine(env.DOCKER_HOST);
  const installation = installationOf(dataDir);
  // An overlay volume has no size of its own, which the engine gives as -1.
  return dockerUsage
    .parse(await docker.df())
    .Volumes.filter(({ Labels }) => Labels?.[LABEL.installation] === installation)
    .reduce((sum, { UsageData }) => sum + Math.max(0, UsageData.Size), 0);
}
