// Serves a real model on loopback, for the live test and the comparison on tasks.
import { writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { say } from '../processes.mjs';
import { modelFile } from './model-file.mjs';
import { freePort, program, withOllama, withServer } from './programs.mjs';

/** @typedef {import('./model-file.mjs').ModelFile} ModelFile */
/** @typedef {(url: string) => Promise<number>} Work */

/** The servers' own default, 0.8, is meant for chat. */
const TEMPERATURE = '0.2';

const SERVERS = new Map([
  // conda-forge builds it without AVX, and then 8 bits are quicker than 4.
  ['llama.cpp', { quantisation: 'Q8_0', serve: onLlamaCpp }],
  ['ollama', { quantisation: 'Q4_K_M', serve: onOllama }],
]);

/**
 * Hands `work` the variables that `e2e/live/local-model.ts` reads, and gives its exit status.
 * @param {(env: Record<string, string>) => Promise<number>} work
 */
export async function withLocalModel(work) {
  const { BERTH_LIVE_SERVER, BERTH_LIVE_WINDOW } = process.env;
  const serverName = BERTH_LIVE_SERVER || 'llama.cpp';
  const server = SERVERS.get(serverName);
  if (!server) throw new Error(`BERTH_LIVE_SERVER must be ${[...SERVERS.keys()].join(' or ')}.`);
  if (BERTH_LIVE_WINDOW && !/^[1-9]\d{3,6}$/.test(BERTH_LIVE_WINDOW))
    throw new Error('BERTH_LIVE_WINDOW must be a number of tokens, such as 16384.');

  const file = await modelFile(server.quantisation);
  const model = { ...file, window: Number(BERTH_LIVE_WINDOW || file.window) };
  return server.serve(model, (url) => {
    say(`${serverName} serves ${model.name} at ${url}, with a window of ${model.window} tokens.`);
    const served = { url, name: model.name, window: model.window, server: serverName };
    return work({ BERTH_LIVE_SERVED: JSON.stringify(served) });
  });
}

/**
 * @param {ModelFile} model
 * @param {Work} work
 */
async function onLlamaCpp({ name, path, window, template }, work) {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const options = {
    model: path,
    alias: name,
    host: '127.0.0.1',
    port,
    'ctx-size': window,
    parallel: 1,
    threads: availableParallelism(),
    temp: TEMPERATURE,
    // Attention can then use BLAS, the only part of this build with AVX.
    'flash-attn': 'off',
    ...(template && { 'chat-template': template('jinja') }),
  };
  const args = Object.entries(options).flatMap(([option, value]) => [`--${option}`, String(value)]);
  // Without --jinja before it, a template must be one of the built-in ones.
  args.unshift('--jinja', '--no-webui', '--offline');
  return withServer({ path: await program('llama-server'), args, readyAt: `${url}/health` }, () => work(url));
}

/**
 * @param {ModelFile} model
 * @param {Work} work
 */
function onOllama({ name, path, window, template, stop }, work) {
  const settings = { OLLAMA_CONTEXT_LENGTH: String(window), OLLAMA_KEEP_ALIVE: '-1' };
  return withOllama(settings, async ({ url, home, ollama }) => {
    const lines = [
      `FROM ${path}`,
      `PARAMETER temperature ${TEMPERATURE}`,
      `PARAMETER num_thread ${availableParallelism()}`,
      stop ? `PARAMETER stop ${stop}` : '',
      template ? `TEMPLATE """${template('gotmpl')}"""` : '',
    ];
    writeFileSync(join(home, 'Modelfile'), lines.join('\n'));
    await ollama('create', name, '-f', join(home, 'Modelfile'));
    return work(url);
  });
}
