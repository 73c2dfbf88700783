// Gets a small model from Hugging Face, and makes a GGUF file of it.
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { exitStatus, run, say, throwIfInterrupted } from '../processes.mjs';
import { folder, program, withOllama } from './programs.mjs';

const SMOLLM3 = 'HuggingFaceTB/SmolLM3-3B';
/** The best at calling tools comes first. */
const MODELS = [SMOLLM3, 'Qwen/Qwen3-1.7B', 'HuggingFaceTB/SmolLM2-1.7B-Instruct'];

/**
 * @typedef {object} ModelFile
 * @property {string} name
 * @property {string} path
 * @property {number} window The default for the server.
 * @property {(kind: TemplateKind) => string} [template] A chat template to use in place of the file's own.
 * @property {string} [stop] Ends a reply, for a server that does not hold the model to a grammar.
 */
/** @typedef {'jinja' | 'gotmpl'} TemplateKind */

/**
 * @param {string} name
 * @returns {Pick<ModelFile, 'window' | 'template' | 'stop'>}
 */
function traitsOf(name) {
  // After a call it goes on to invent the result.
  if (name === SMOLLM3) return { window: 16_384, template: smolLm3Template, stop: '</tool_call>' };
  if (/smollm2/i.test(name)) return { window: 8192, template: (kind) => ourTemplate(`smollm2.${kind}`) };
  return { window: 16_384 };
}

/** @param {string} file */
function ourTemplate(file) {
  return readFileSync(join(import.meta.dirname, file), 'utf8');
}

/**
 * It marks its calls only after the very words that it was trained on, so those come from its own template.
 * @param {TemplateKind} kind
 */
function smolLm3Template(kind) {
  const own = readFileSync(join(weightsOf(SMOLLM3), 'chat_template.jinja'), 'utf8');
  const [before, after] = [...own.matchAll(/xml_tool_string(?:=| \+ )("(?:[^"\\]|\\.)+")/g)].map(
    ([, text]) => text,
  );
  if (!before || !after)
    throw new Error(`The chat template of ${SMOLLM3} no longer has its words about tools.`);
  return ourTemplate(`smollm3.${kind}`)
    .replace('BEFORE_TOOLS', () => before)
    .replace('AFTER_TOOLS', () => after);
}

/**
 * Readies the weights for Ollama's converter, and gives the GGUF keys that it will get wrong.
 * @param {string} name
 * @returns {string[]}
 */
function prepareImport(name) {
  // The converter does not know this model's way of splitting text, and would leave the default.
  if (/smollm2/i.test(name)) return ['tokenizer.ggml.pre=str:smollm'];
  const path = join(weightsOf(name), 'config.json');
  const config = JSON.parse(readFileSync(path, 'utf8'));
  if (config.model_type !== 'smollm3') return [];
  // Nor does it know SmolLM3, whose tensors are laid out as Llama's. Both servers can run it under its own name.
  writeFileSync(path, JSON.stringify({ ...config, architectures: ['LlamaForCausalLM'] }));
  return [
    'general.architecture=str:smollm3',
    `smollm3.block_count=int:${config.num_hidden_layers}`,
    `smollm3.context_length=int:${config.max_position_embeddings}`,
    `smollm3.embedding_length=int:${config.hidden_size}`,
    `smollm3.feed_forward_length=int:${config.intermediate_size}`,
    `smollm3.attention.head_count=int:${config.num_attention_heads}`,
    `smollm3.attention.head_count_kv=int:${config.num_key_value_heads}`,
    `smollm3.attention.layer_norm_rms_epsilon=float:${config.rms_norm_eps}`,
    `smollm3.rope.freq_base=float:${config.rope_theta}`,
    'tokenizer.ggml.pre=str:llama-bpe',
    'tokenizer.ggml.add_bos_token=bool:false',
  ];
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
    const files = ['*.json', '*.jinja', '*.safetensors', 'merges.txt'].flatMap((glob) => ['--include', glob]);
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
  const corrections = prepareImport(name).flatMap((key) => ['--override-kv', key]);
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
    try {
      await run(quantise, [...corrections, blob, draft, quantisation]);
      renameSync(draft, target);
    } finally {
      rmSync(draft, { force: true });
    }
  });
}
