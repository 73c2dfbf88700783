// What a maintainer is shown of a compose file's services. They are run from that very text, so nothing can differ.
import { Document, parse, visit } from 'yaml';
import { z } from 'zod';
import type { Grant } from '@/lib/protocol/trust';
import type { MirrorObjects } from '@/server/projects/mirror-objects';
import type { ServiceSpec } from '@/server/sandbox/services';
import { readPorts } from './compose-ports';
import type { DeclaredService } from './compose-service';
import { pinOf, readPin, readPinned } from './repository-pins';

/** No service's name has a space. */
const FILE = 'Compose file';
const READ_ONLY = ' (read-only)';

const texts = z.array(z.string());
const seconds = z.string().transform((text) => Math.round(Number.parseFloat(text) * 1000));

/** In the words of a compose file, as far as it has them. Stored trusts hold this form. */
const shown = z.object({
  image: z.string(),
  aliases: texts.default([]),
  entrypoint: texts.optional(),
  command: texts.optional(),
  user: z.string().optional(),
  working_dir: z.string().optional(),
  environment: z.record(z.string(), z.string()).default({}),
  ports: texts.default([]),
  healthcheck: z
    .object({ test: texts, interval: seconds, timeout: seconds, retries: z.number(), start_period: seconds })
    .or(z.literal('none'))
    .optional(),
  depends_on: z.record(z.string(), z.enum(['started', 'healthy', 'completed'])).default({}),
  volumes: z.record(z.string(), z.string()).default({}),
  tmpfs: texts.default([]),
  files: z.record(z.string(), z.string().or(z.object({ content: z.string() }))).default({}),
});

function shownOf(service: DeclaredService): z.input<typeof shown> {
  const { image, aliases, entrypoint, command, user, workingDir, env, healthcheck: check, tmpfs } = service;
  const inSeconds = (ms: number): string => `${ms / 1000}s`;
  return {
    image,
    aliases,
    entrypoint,
    command,
    user,
    working_dir: workingDir,
    environment: env,
    ports: service.ports.map(({ published, target }) => `${published}:${target}`),
    healthcheck:
      typeof check === 'object'
        ? {
            test: check.test,
            interval: inSeconds(check.intervalMs),
            timeout: inSeconds(check.timeoutMs),
            retries: check.retries,
            start_period: inSeconds(check.startPeriodMs),
          }
        : check,
    depends_on: Object.fromEntries(service.dependsOn.map(({ name, until }) => [name, until])),
    volumes: Object.fromEntries(
      service.volumes.map(({ name, target, readOnly }) => [target, readOnly ? name + READ_ONLY : name]),
    ),
    tmpfs,
    files: Object.fromEntries(
      service.files.map((file) => [file.target, 'text' in file ? { content: file.text } : pinOf(file.from)]),
    ),
  };
}

/** One grant for each key of each service, so that a change stands out. */
export function composeGrants(path: string, services: DeclaredService[]): Grant[] {
  const grants = services.flatMap((service) =>
    Object.entries(shownOf(service)).flatMap(([key, value]) => {
      // An empty command or entry point clears the image's.
      const isEmpty =
        typeof value === 'object' &&
        Object.keys(value).length === 0 &&
        !['command', 'entrypoint'].includes(key);
      if (value === undefined || isEmpty) return [];
      const document = new Document({ [key]: value });
      visit(document, {
        Seq(_key, list) {
          list.flow = true;
        },
        Scalar(_key, scalar) {
          if (/[\r\n]/.test(String(scalar.value))) scalar.type = 'QUOTE_DOUBLE';
        },
      });
      const text = document.toString({
        lineWidth: 0,
        doubleQuotedAsJSON: true,
        flowCollectionPadding: false,
      });
      return [{ kind: service.name, text: text.slice(0, -1) }];
    }),
  );
  return [{ kind: FILE, text: path }, ...grants];
}

export const composePathOf = (grants: Grant[]): string | undefined =>
  grants.find(({ kind }) => kind === FILE)?.text;

export function servicesOf(objects: MirrorObjects, grants: Grant[]): Promise<ServiceSpec[]> {
  const names = new Set(grants.map(({ kind }) => kind).filter((kind) => kind !== FILE));
  const textOf = (name: string): string =>
    grants.flatMap(({ kind, text }) => (kind === name ? [text] : [])).join('\n');
  return Promise.all([...names].map((name) => specOf(objects, name, textOf(name))));
}

async function specOf(objects: MirrorObjects, name: string, text: string): Promise<ServiceSpec> {
  const {
    working_dir: workingDir,
    environment: env,
    depends_on: others,
    healthcheck: check,
    ports,
    volumes,
    files,
    ...same
  } = shown.parse(parse(text, { uniqueKeys: false }));
  const pinned = Object.entries(files).flatMap(([target, file]) =>
    typeof file === 'string' ? [{ target, ...readPin(file) }] : [],
  );
  const contents = await readPinned(objects, pinned);
  return {
    name,
    ...same,
    workingDir,
    env,
    ports: ports.flatMap(readPorts),
    healthcheck:
      typeof check === 'object'
        ? {
            test: check.test,
            intervalMs: check.interval,
            timeoutMs: check.timeout,
            retries: check.retries,
            startPeriodMs: check.start_period,
          }
        : check,
    dependsOn: Object.entries(others).map(([other, until]) => ({ name: other, until })),
    volumes: Object.entries(volumes).map(([target, volume]) => ({
      name: volume.replace(READ_ONLY, ''),
      target,
      readOnly: volume.endsWith(READ_ONLY),
    })),
    files: [
      ...pinned.map(({ target, executable = false }, index) => ({
        target,
        executable,
        content: contents[index] ?? Buffer.of(),
      })),
      ...Object.entries(files).flatMap(([target, file]) =>
        typeof file === 'string' ? [] : [{ target, executable: false, content: Buffer.from(file.content) }],
      ),
    ],
  };
}
