// Gets a small model from Hugging Face, and makes a GGUF file of it.
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { exitStatus, run, say, throwIfInterrupted } from '../processes.mjs';
import { folder, program, withOllama } from './programs.mjs';

/** The best at calling tools comes first. */
const MODELS = ['Qwen/Qwen3-1.7B', 'Qwen/Qwen2.5-1.5B-Instruct', 'HuggingFaceTB/SmolLM2-1.7B-Instruct'];

/**
 * @typedef {object} ModelFile
 * @property {string} name
 * @property {string} path
 * @property {number} window The default for the server.
 * @property {string} [template] The path, less its ending, of chat templates to use in place of the file's own.
 */

/** @param {string} name */
function traitsOf(name) {
  if (!/smollm2/i.test(name)) return { window: 16_384 };
  // Ollama's converter does not know this model's way of splitting text, and would leave the default.
  return { window: 8192, template: join(import.meta.dirname, 'smollm2'), splitter: 'smollm' };
}

/**
 * The model that BERTH_LIVE_MODEL names, or else the best that can be had.
 * @param {string} quantisation
 * @returns {Promise<ModelFile>}
 */
export async function modelFile(quantisation) {
  const wanted = process.env.BERTH_LIVE_MODEL;
  if (wanted && /\.gguf$/i.test(wanted)) {
    const path = resolve(process.env.INIT_CWD ?? '.', wanted);
    if (!existsSync(path)) throw new Error(`BERTH_LIVE_MODEL names ${path}, which does not exist.`);
    return { name: basename(path).replace(/\.gguf$/i, ''), path, ...traitsOf(basename(path)) };
  }
  if (wanted && !/^\w[\w.-]*\/\w[\w.-]*$/.test(wanted))
    throw new Error(`BERTH_LIVE_MODEL must be a .gguf file, or a name such as ${MODELS[0]}.`);

  const names = wanted ? [wanted] : MODELS;
  const pathOf = (/** @type {string} */ name) =>
    join(folder, 'models', `${name.replace('/', '--')}.${quantisation}.gguf`);
  const name = names.find((each) => existsSync(pathOf(each))) ?? (await firstServed(names));
  if (!existsSync(pathOf(name))) await convert(name, quantisation, pathOf(name));
  return { name: basename(name), path: pathOf(name), ...traitsOf(name) };
}

/** @param {string} name */
function weightsOf(name) {
  return join(folder, 'weights', name.replace('/', '--'));
}

/** @param {string[]} names */
async function firstServed(names) {
  const hf = await program('hf');
  for (const name of names) {
    say(`Downloading ${name}.`);
    const files = ['*.json', '*.safetensors', 'merges.txt'].flatMap((glob) => ['--include', glob]);
    const args = ['download', name, ...files, '--local-dir', weightsOf(name)];
    const status = await exitStatus(hf, args, { env: { HF_HUB_DISABLE_TELEMETRY: '1' } });
    throwIfInterrupted();
    if (status === 0 && existsSync(join(weightsOf(name), 'config.json'))) return name;
    say(`${name} could not be downloaded.`);
  }
  throw new Error('No model could be downloaded. Name another, or a .gguf file, in BERTH_LIVE_MODEL.');
}

/**
 * conda-forge's llama.cpp has no converter, but what Ollama imports is stored as GGUF.
 * @param {string} name
 * @param {string} quantisation
 * @param {string} target
 */
async function convert(name, quantisation, target) {
  say(`Converting ${name} to ${quantisation}. That takes a few minutes.`);
  const quantise = await program('llama-quantize');
  const { splitter } = traitsOf(name);
  const draft = `${target}.draft`;
  mkdirSync(join(folder, 'models'), { recursive: true });
  await withOllama({}, async ({ home, ollama }) => {
    writeFileSync(join(home, 'Modelfile'), `FROM ${weightsOf(name)}\n`);
    await ollama('create', 'localhost/berth/imported', '-f', join(home, 'Modelfile'));
    const manifest = join(home, 'models', 'manifests', 'localhost', 'berth', 'imported', 'latest');
    /** @type {{ layers: { mediaType: string, digest: string }[] }} */
    const { layers } = JSON.parse(readFileSync(manifest, 'utf8'));
    const layer = layers.find(({ mediaType }) => mediaType.endsWith('.model'));
    if (!layer) throw new Error(`Ollama cannot convert ${name}. Name a .gguf file in BERTH_LIVE_MODEL.`);
    const blob = join(home, 'models', 'blobs', layer.digest.replace(':', '-'));
    const mend = splitter ? ['--override-kv', `tokenizer.ggml.pre=str:${splitter}`] : [];
    try {
      await run(quantise, [...mend, blob, draft, quantisation]);
      renameSync(draft, target);
    } finally {
      rmSync(draft, { force: true });
    }
  });
}
