import { createHash } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import { messageOf } from '@/lib/protocol/errors';
import { packageFile } from '@/server/platform/package-files';
import type { Settings } from '@/server/platform/settings';
import type { Preparation } from '@/server/sandbox/backend';
import type { RegistryLogin } from '@/server/sandbox/image-source';
import { OutputTail } from '@/server/sandbox/output-tail';
import { SandboxError } from '@/server/sandbox/sandbox';
import { archive, type Entry } from './archive';
import { type BuildNetwork, buildNetwork } from './build-network';
import { debianBase } from './debian-base';
import { type Engine, follow, MISSING, unless } from './engine';

const DEFAULT_BASE = 'node:24-trixie-slim';
const DEBIAN_PACKAGES = 'debian-packages';

/** Pulls or builds the sandbox image unless the engine has it, and returns its name. */
export async function ensureImage(
  engine: Engine,
  settings: Pick<Settings, 'sandbox' | 'network'>,
  preparation: Preparation,
): Promise<string> {
  const { image, baseImage } = settings.sandbox;
  if (image) {
    const failure = await pull(engine, image, preparation);
    if (failure) throw new SandboxError(`BERTH_IMAGE names an image that is not there. ${failure}`);
    return image;
  }

  const recipe = await readRecipe();
  const base = baseImage ?? DEFAULT_BASE;
  const wanted = tagFor(recipe, base);
  const fallback = tagFor(recipe, DEBIAN_PACKAGES);
  if (await has(engine, wanted)) return wanted;
  // A machine that fell back once should not wait for the registry at every start.
  if (!baseImage && (await has(engine, fallback))) return fallback;

  const network = await buildNetwork(settings);
  let pullFailure: string | undefined;
  if (base !== DEBIAN_PACKAGES) {
    pullFailure = await pull(engine, base, preparation);
    if (!pullFailure) return build(engine, { recipe, base, tag: wanted, network }, preparation);
    preparation.report(`${pullFailure} Using Debian's packages instead.`);
    if (await has(engine, fallback)) return fallback;
  }
  const made = await debianBase(engine, network, preparation).catch((error: unknown) => {
    throw pullFailure ? new SandboxError(`${pullFailure} ${messageOf(error)}`) : error;
  });
  return build(engine, { recipe, base: made, tag: fallback, network }, preparation);
}

async function readRecipe(): Promise<Entry[]> {
  const folder = packageFile('docker', 'sandbox');
  const names = (await readdir(folder)).filter((name) => !name.startsWith('.')).sort();
  return Promise.all(
    names.map(async (name) => {
      const text = await readFile(packageFile('docker', 'sandbox', name), 'utf8');
      // git may have checked the script out with CRLF, which sh cannot run.
      return { name, content: text.replaceAll('\r\n', '\n') };
    }),
  );
}

function tagFor(recipe: Entry[], base: string): string {
  return `berth-sandbox:${createHash('sha256')
    .update(JSON.stringify([recipe, base]))
    .digest('hex')
    .slice(0, 16)}`;
}

export async function has({ docker }: Engine, name: string): Promise<boolean> {
  return (await unless([MISSING], docker.getImage(name).inspect())) !== undefined;
}

/** Returns why it failed, if it did. Unless `fresh`, an image that the engine has is left as it is. */
export async function pull(
  engine: Engine,
  name: string,
  { report, signal }: Preparation,
  fresh = false,
  login?: RegistryLogin,
): Promise<string | undefined> {
  try {
    if (!fresh && (await has(engine, name))) return undefined;
    report(`Pulling ${name}`);
    let layers = 0;
    let done = 0;
    const authconfig = login && {
      username: login.username,
      password: login.password,
      serveraddress: login.registry,
    };
    await follow(await engine.docker.pull(name, { abortSignal: signal, authconfig }), ({ status }) => {
      if (status === 'Pulling fs layer') layers++;
      if (status === 'Pull complete') report(`Pulling ${name}: layer ${++done} of ${layers}`);
    });
    return undefined;
  } catch (error) {
    signal.throwIfAborted();
    return `Could not pull ${name} (${messageOf(error)}).`;
  }
}

async function build(
  { docker }: Engine,
  { recipe, base, tag, network }: { recipe: Entry[]; base: string; tag: string; network: BuildNetwork },
  { report, signal }: Preparation,
): Promise<string> {
  report('Building the sandbox image');
  const authorities = network.authorities ? [{ name: 'authorities.pem', content: network.authorities }] : [];
  const tail = new OutputTail();
  try {
    const output = await docker.buildImage(archive([...recipe, ...authorities]), {
      t: tag,
      buildargs: { BASE_IMAGE: base, APT_MIRROR: network.aptMirror ?? '', ...network.proxyVariables },
      // Works on an engine that has no bridge, and with a proxy on the engine's loopback.
      networkmode: 'host',
      forcerm: true,
      abortSignal: signal,
    });
    await follow(output, ({ stream = '' }) => {
      tail.write(stream);
      const step = /^==> (.+)$/m.exec(stream)?.[1];
      if (step) report(`Building the sandbox image: ${step.charAt(0).toLowerCase()}${step.slice(1)}`);
    });
    return tag;
  } catch (error) {
    throw new SandboxError(tail.after(`The sandbox image could not be built (${messageOf(error)}).`));
  }
}
