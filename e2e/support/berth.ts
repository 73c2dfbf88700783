import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { installation } from '@/lib/protocol/installation';
import { packageFile } from '@/server/platform/package-files';
import { localUrl } from '@/server/platform/settings';
import type { Backend } from '@/server/sandbox/backend';
import { removeFiles } from '@/server/sandbox/bubblewrap/files';
import { ApiClient } from './api-client';
import { clusterSettings, emptyCluster } from './cluster';
import { freePort } from './listen';
import { removeFromDocker } from './remove-from-docker';
import { until } from './until';

export interface BerthOptions {
  /** By default bubblewrap, which starts sandboxes fastest. */
  backend?: Backend['name'];
  /** The scripted model. Without one, Berth has no key. */
  model?: { url: string; apiKey?: string };
  /** More settings; `undefined` removes one. */
  env?: Record<string, string | undefined>;
  /** The `berth.js` of another build. */
  program?: string;
  /** Gets what the server prints, as it prints it. */
  onOutput?: (text: string) => void;
}

/** A first start on Docker builds the sandbox image. */
const START_LIMIT_MS = 15 * 60_000;

/** `npm run test:shipping` names an installed `berth` in place of the checkout's. */
const COMMAND: [string, ...string[]] = process.env.BERTH_TEST_COMMAND
  ? [process.env.BERTH_TEST_COMMAND]
  : [process.execPath, packageFile('dist', 'berth.js')];

let built: Promise<unknown> | undefined;

export async function buildServer(): Promise<void> {
  built ??= promisify(execFile)(process.execPath, [
    packageFile('scripts', 'build.mjs'),
    'server',
    'executor',
  ]);
  await built;
}

/** Starts the built server, as `npm start` would, with a data folder and a port of its own. */
export async function startBerth(options: BerthOptions = {}): Promise<Berth> {
  await buildServer();
  const berth = new Berth(await freePort(), options);
  try {
    await berth.restart();
  } catch (error) {
    await berth.dispose();
    throw error;
  }
  return berth;
}

export class Berth {
  readonly url: string;
  /** The server's working and home folder. Whatever a test puts here goes with it. */
  readonly folder = mkdtempSync(join(tmpdir(), 'berth-test-'));
  readonly dataDir = join(this.folder, 'data');
  readonly adminToken = randomBytes(24).toString('hex');
  /** Calls as the built-in admin. */
  readonly api: ApiClient;
  /** What the server has printed on both streams, over all its starts. */
  output = '';
  env: Record<string, string | undefined>;
  private readonly command: [string, ...string[]];
  private running?: ChildProcess;
  private readonly onOutput: BerthOptions['onOutput'];

  constructor(port: number, { backend = 'bubblewrap', model, env, program, onOutput }: BerthOptions) {
    this.url = localUrl(env?.HOST ?? '127.0.0.1', port);
    this.onOutput = onOutput;
    this.command = program ? [process.execPath, program] : COMMAND;
    this.api = this.as(this.adminToken);
    // Nothing is inherited wholesale: a developer's own key and endpoint must never reach a test.
    this.env = {
      PATH: process.env.PATH,
      HOME: this.folder,
      PORT: String(port),
      BERTH_DATA_DIR: this.dataDir,
      BERTH_ADMIN_TOKEN: this.adminToken,
      BERTH_SANDBOX: backend,
      BERTH_WARM_SANDBOXES: '0',
      // Whatever listens on this machine is not a test's to ask.
      BERTH_LOCAL_MODEL_PORTS: 'none',
      // Many tests end while a reply or a command hangs.
      BERTH_DRAIN_SECONDS: '0',
      ...(backend === 'docker' && dockerSettings()),
      ...(backend === 'kubernetes' && clusterSettings()),
      ...(model && { ANTHROPIC_API_KEY: model.apiKey ?? 'dummy-key', ANTHROPIC_BASE_URL: model.url }),
      ...env,
    };
  }

  /** Calls with this bearer token, or signed out. */
  as(token?: string): ApiClient {
    return new ApiClient(this.url, this.folder, token);
  }

  get pid(): number | undefined {
    return this.running?.pid;
  }

  /** The last one printed. */
  get setupLink(): string {
    const link = this.output.match(/http\S+\/setup#[\w-]+/g)?.at(-1);
    if (!link) throw new Error(`Berth printed no setup link:\n${this.output}`);
    return link;
  }

  /** Resolves when the running server exits, for whatever reason. */
  async exited(): Promise<void> {
    if (this.running) await once(this.running, 'exit');
  }

  stop(): Promise<void> {
    return this.end('SIGTERM');
  }

  kill(): Promise<void> {
    return this.end('SIGKILL');
  }

  /** Stops the server if it runs, and starts it on the same data and port. Changed settings stay changed. */
  async restart(env: BerthOptions['env'] = {}): Promise<void> {
    await this.stop();
    this.env = { ...this.env, ...env };
    const [program, ...args] = this.command;
    const server = spawn(program, [...args, 'serve'], {
      cwd: this.folder,
      env: this.env,
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    this.running = server;
    const killServer = (): boolean => server.kill('SIGKILL');
    process.once('exit', killServer);
    server.once('exit', () => {
      this.running = undefined;
      process.off('exit', killServer);
    });

    const earlier = this.output.length;
    for (const stream of [server.stdout, server.stderr]) {
      stream.setEncoding('utf8').on('data', (text: string) => {
        this.output += text;
        this.onOutput?.(text);
      });
    }
    let closed = false;
    server.once('close', () => (closed = true));
    await until(
      'Berth to be healthy',
      async () => {
        const printed = this.output.slice(earlier);
        if (closed) throw new Error(`Berth exited while starting:\n${printed}`);
        return printed.includes('Berth is listening on') && (await this.isHealthy());
      },
      START_LIMIT_MS,
    );
  }

  /** Ends the server and removes its containers, volumes and files. */
  async dispose(): Promise<void> {
    try {
      await this.stop();
    } finally {
      if (this.env.BERTH_SANDBOX === 'kubernetes') await emptyCluster();
      else if (['docker', 'auto'].includes(this.env.BERTH_SANDBOX ?? 'auto'))
        await removeFromDocker(this.dataDir, this.env.DOCKER_HOST);
      await removeFiles(this.folder);
    }
  }

  private async isHealthy(): Promise<boolean> {
    const health = await this.api.request('GET', '/health').catch(() => undefined);
    await health?.body?.cancel();
    if (health?.status !== 503) return health?.ok === true;
    const answer = await this.api.request('GET', '/installation');
    const sandbox = installation.safeParse(await answer.json()).data?.sandbox;
    if (sandbox?.phase === 'failed') throw new Error(`Berth's sandboxes failed: ${sandbox.detail}`);
    return false;
  }

  private async end(signal: NodeJS.Signals): Promise<void> {
    const server = this.running;
    if (!server) return;
    server.kill(signal);
    try {
      await once(server, 'exit', { signal: AbortSignal.timeout(30_000) });
    } catch {
      server.kill('SIGKILL');
      throw new Error(`Berth did not stop on ${signal}:\n${this.output}`);
    }
  }
}

function dockerSettings(): Record<string, string | undefined> {
  if (!process.env.DOCKER_HOST) throw new Error('A test on Docker needs DOCKER_HOST, which `npm test` sets.');
  const names = /^(DOCKER_(HOST|CERT_PATH|TLS_VERIFY)|BERTH_(IMAGE|BASE_IMAGE|APT_MIRROR))$/;
  const inherited = Object.entries(process.env).filter(([name]) => names.test(name));
  // Tests need no image registry.
  return { BERTH_BASE_IMAGE: 'debian-packages', ...Object.fromEntries(inherited) };
}
