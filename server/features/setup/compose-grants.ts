// What a maintainer is shown of a compose file's services. They are run from that very text, so nothing can differ.
import { parse, stringify } from 'yaml';
import { z } from 'zod';
import type { Grant } from '@/lib/protocol/trust';
import type { MirrorObjects } from '@/server/projects/mirror-objects';
import type { ServiceSpec } from '@/server/sandbox/services';
import { mountedFile } from './compose-mounts';
import { readPorts } from './compose-ports';
import type { DeclaredService } from './compose-service';
import { readPinned } from './repository-build';

/** No service's name has a space. */
const FILE = 'Compose file';

const texts = z.array(z.string());
const shown = z.object({
  image: z.string(),
  aliases: texts.default([]),
  entrypoint: texts.optional(),
  command: texts.optional(),
  user: z.string().optional(),
  workingDir: z.string().optional(),
  env: z.record(z.string(), z.string()).default({}),
  ports: texts.default([]).transform((ports) => ports.flatMap(readPorts)),
  healthcheck: z
    .object({
      test: texts,
      intervalMs: z.number(),
      timeoutMs: z.number(),
      retries: z.number(),
      startPeriodMs: z.number(),
    })
    .or(z.literal('none'))
    .optional(),
  dependsOn: z
    .array(z.object({ name: z.string(), until: z.enum(['started', 'healthy', 'completed']) }))
    .default([]),
  volumes: z.array(z.object({ name: z.string(), target: z.string(), readOnly: z.boolean() })).default([]),
  tmpfs: texts.default([]),
  files: z.array(mountedFile).default([]),
});

const ONE_LINE = [
  'aliases',
  'entrypoint',
  'command',
  'ports',
  'healthcheck',
  'dependsOn',
  'volumes',
  'tmpfs',
];

/** One grant for each key of each service, so that a change stands out. */
export function composeGrants(path: string, services: DeclaredService[]): Grant[] {
  const grants = services.flatMap(({ name, ...service }) => {
    const ports = service.ports.map(({ published, target }) => `${published}:${target}`);
    return Object.entries({ ...service, ports }).flatMap(([key, value]) => {
      // An empty command or entry point clears the image's.
      const isEmpty =
        typeof value === 'object' &&
        Object.keys(value).length === 0 &&
        !['command', 'entrypoint'].includes(key);
      if (value === undefined || isEmpty) return [];
      // JSON is YAML too.
      const text = ONE_LINE.includes(key)
        ? `${key}: ${JSON.stringify(value, null, 1).replace(/\n */g, ' ')}`
        : stringify(
            { [key]: value },
            { lineWidth: 0, blockQuote: false, doubleQuotedAsJSON: true, aliasDuplicateObjects: false },
          ).slice(0, -1);
      return [{ kind: name, text }];
    });
  });
  return [{ kind: FILE, text: path }, ...grants];
}

export const composePathOf = (grants: Grant[]): string | undefined =>
  grants.find(({ kind }) => kind === FILE)?.text;

export async function servicesOf(objects: MirrorObjects, grants: Grant[]): Promise<ServiceSpec[]> {
  const names = new Set(grants.map(({ kind }) => kind).filter((kind) => kind !== FILE));
  return Promise.all(
    [...names].map(async (name) => {
      const text = grants.flatMap((grant) => (grant.kind === name ? [grant.text] : [])).join('\n');
      const { files, ...service } = shown.parse(parse(text, { uniqueKeys: false }));
      const pinned = files.filter((file) => 'id' in file);
      const contents = await readPinned(objects, pinned);
      const copies = [
        ...pinned.map(({ target, executable }, index) => ({
          target,
          executable,
          content: contents[index] ?? Buffer.of(),
        })),
        ...files
          .filter((file) => 'text' in file)
          .map(({ target, text }) => ({ target, executable: false, content: Buffer.from(text) })),
      ];
      return { name, ...service, files: copies };
    }),
  );
}
