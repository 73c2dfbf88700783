// The programs that get and serve a local model. They listen on loopback, and see none of the caller's variables.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, mkdirSync, mkdtempSync, openSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { run, throwIfInterrupted } from '../processes.mjs';
import { installFromCondaForge } from '../setup/conda-forge.mjs';
import { isRoot } from '../setup/system-packages.mjs';

export const folder =
  process.env.BERTH_LIVE_DIR || join(isRoot ? '/var/cache' : join(homedir(), '.cache'), 'berth-tests-live');

const LLAMA_CPP = { prefix: 'programs', spec: 'llama.cpp=*=cpu*' };
const SOURCES = {
  'llama-server': LLAMA_CPP,
  'llama-quantize': LLAMA_CPP,
  ollama: { prefix: 'ollama', spec: 'ollama=*=cpu*' },
  hf: { prefix: 'hub', spec: 'huggingface_hub>=1' },
};
const START_LIMIT_MS = 5 * 60_000;

/**
 * Its path. It is installed on first use.
 * @param {keyof typeof SOURCES} name
 */
export async function program(name) {
  const { prefix, spec } = SOURCES[name];
  const path = join(folder, prefix, 'bin', name);
  if (!existsSync(path)) await installFromCondaForge(join(folder, prefix), [spec]);
  return path;
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const address = server.address();
  await once(server.close(), 'close');
  if (!address || typeof address === 'string') throw new Error('No port is free.');
  return address.port;
}

/**
 * Runs `work` once `readyAt` answers, and ends the server afterwards.
 * @template Result
 * @param {{ path: string, args: string[], env?: Record<string, string>, readyAt: string }} server
 * @param {() => Promise<Result>} work
 */
export async function withServer({ path, args, env = {}, readyAt }, work) {
  const logPath = join(folder, `${basename(path)}.log`);
  const log = openSync(logPath, 'w');
  const child = spawn(path, args, { env, stdio: ['ignore', log, log] });
  closeSync(log);
  await once(child, 'spawn');
  const exited = once(child, 'exit');
  const answers = () =>
    fetch(readyAt).then(
      ({ ok }) => ok,
      () => false,
    );
  try {
    for (const deadline = Date.now() + START_LIMIT_MS; !(await answers()); await delay(200)) {
      throwIfInterrupted();
      if (child.exitCode !== null || child.signalCode !== null || Date.now() > deadline)
        throw new Error(`${basename(path)} did not start. ${logPath} says why.`);
    }
    return await work();
  } finally {
    child.kill();
    // llama-server finishes a batch of the prompt first, which can take minutes.
    const impatience = setTimeout(() => child.kill('SIGKILL'), 5000);
    await exited;
    clearTimeout(impatience);
  }
}

/**
 * An Ollama with no models, which forgets those that it is given.
 * @template Result
 * @param {Record<string, string>} settings
 * @param {(server: { url: string, home: string, ollama: (...args: string[]) => Promise<void> }) => Promise<Result>} work
 */
export async function withOllama(settings, work) {
  const path = await program('ollama');
  mkdirSync(folder, { recursive: true });
  const home = mkdtempSync(join(folder, 'ollama-'));
  const url = `http://127.0.0.1:${await freePort()}`;
  const env = { HOME: home, OLLAMA_HOST: url, OLLAMA_MODELS: join(home, 'models'), OLLAMA_NO_CLOUD: '1' };
  const assignments = Object.entries(env).map((pair) => pair.join('='));
  const ollama = (/** @type {string[]} */ ...args) => run('env', ['-i', ...assignments, path, ...args]);
  try {
    const server = { path, args: ['serve'], env: { ...env, ...settings }, readyAt: `${url}/api/version` };
    return await withServer(server, () => work({ url, home, ollama }));
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}
