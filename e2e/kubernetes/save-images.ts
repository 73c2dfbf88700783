// Writes the tests' images to the archive that is named, since their cluster has no registry.
import { createWriteStream } from 'node:fs';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { IMAGES } from '@/e2e/support/cluster';
import { postgresImage } from '@/e2e/support/postgres-image';
import { readSettings } from '@/server/platform/settings';
import { archive } from '@/server/sandbox/docker/archive';
import { connectEngine, follow } from '@/server/sandbox/docker/engine';
import { ensureImage } from '@/server/sandbox/docker/image';

const [target = ''] = process.argv.slice(2);
const settings = readSettings(process.env, import.meta.dirname);
const engine = await connectEngine(settings.sandbox.dockerHost);
const { docker } = engine;
const base = await ensureImage(engine, settings, {
  report: console.log,
  signal: new AbortController().signal,
});

const changes = {
  [IMAGES.usual]: 'USER 1000:1000',
  [IMAGES.bare]: 'RUN rm "$(command -v node)" "$(command -v rg)"\nENV PATH=/opt/tools/bin:$PATH',
  [IMAGES.noGit]: 'RUN rm "$(command -v git)"',
};
for (const [tag, change] of Object.entries(changes)) {
  const context = archive([{ name: 'Dockerfile', content: `FROM ${base}\nUSER root\n${change}\n` }]);
  const options = { t: tag, networkmode: 'none', forcerm: true };
  await follow(await docker.buildImage(context, options), () => {});
}

// dockerode has no call that saves several images, whose shared layers are then written once.
const names = new URLSearchParams(
  [...Object.keys(changes), await postgresImage()].map((tag) => ['names', tag]),
);
const saved = await new Promise((resolve, reject) => {
  const request = {
    path: `/images/get?${names}&`,
    method: 'GET',
    isStream: true,
    statusCodes: { 200: true },
  };
  docker.modem.dial(request, (error, stream) => (error ? reject(error) : resolve(stream)));
});
if (!(saved instanceof Readable)) throw new Error('The engine sent no archive.');
await pipeline(saved, createWriteStream(target));
for (const tag of Object.keys(changes)) await docker.getImage(tag).remove();
