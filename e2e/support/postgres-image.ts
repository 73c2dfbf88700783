// No test may need an image registry, so this stands in for the official Postgres image.
import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { readSettings } from '@/server/platform/settings';
import { archive } from '@/server/sandbox/docker/archive';
import { buildNetwork } from '@/server/sandbox/docker/build-network';
import { debianBase } from '@/server/sandbox/docker/debian-base';
import { connectEngine, follow } from '@/server/sandbox/docker/engine';
import { has } from '@/server/sandbox/docker/image';

const recipe = await Promise.all(
  ['Dockerfile', 'docker-entrypoint.sh'].map(async (name) => ({
    name,
    content: await readFile(join(import.meta.dirname, 'postgres-image', name), 'utf8'),
    mode: 0o755,
  })),
);

/** Under a name of its own, so that it never hides the real image on a developer's engine. */
export const POSTGRES_IMAGE = `berth-test-postgres:${createHash('sha256').update(JSON.stringify(recipe)).digest('hex').slice(0, 12)}`;

/** Builds it from Debian's packages unless the tests' engine has it, and gives its name. */
export async function postgresImage(): Promise<string> {
  const settings = readSettings(process.env, import.meta.dirname);
  const engine = await connectEngine(settings.sandbox.dockerHost);
  if (await has(engine, POSTGRES_IMAGE)) return POSTGRES_IMAGE;

  const network = await buildNetwork(settings);
  const base = await debianBase(engine, network, { report() {}, signal: new AbortController().signal });
  const context = archive([...recipe, { name: 'authorities.pem', content: network.authorities ?? '' }]);
  const buildargs = { BASE_IMAGE: base, ...network.proxyVariables };
  const options = { t: POSTGRES_IMAGE, buildargs, networkmode: 'host', forcerm: true };
  await follow(await engine.docker.buildImage(context, options));
  return POSTGRES_IMAGE;
}
