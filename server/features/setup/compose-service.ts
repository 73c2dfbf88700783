// Turns one service of a compose file into what Berth runs. A key that is not known here keeps it from running.
import { z } from 'zod';
import { serviceName } from '@/lib/protocol/services';
import { imageNameFault } from '@/server/sandbox/image-name';
import type { ServiceSpec } from '@/server/sandbox/services';
import { Problem } from '@/server/session/agent-files/problem';
import { envFault } from './chosen-services';
import { at, type ComposeModel, type Definition, listOf, quoted, readLayer, shortFor } from './compose-model';
import { flag, type MountedFile, mountsOf } from './compose-mounts';
import { MAX_PORTS, readPorts } from './compose-ports';

/** A spec whose files are named, and not yet read. */
export type DeclaredService = Omit<ServiceSpec, 'files'> & { files: MountedFile[] };

const words = (text: string): string[] => text.trim().split(/\s+/);

const HONOURED =
  words(`image build container_name hostname environment env_file command entrypoint user working_dir
  ports healthcheck depends_on links networks profiles volumes tmpfs configs secrets`);

/** Leaving these out gives a service nothing more. Berth sets limits, restarts and the network itself. */
const IGNORED =
  words(`annotations attach blkio_config cap_drop cpu_count cpu_percent cpu_period cpu_quota cpu_rt_period
  cpu_rt_runtime cpu_shares cpus cpuset develop dns dns_opt dns_search domainname expose extra_hosts init label_file labels
  logging mac_address mem_limit mem_reservation mem_swappiness memswap_limit oom_kill_disable oom_score_adj pids_limit
  platform pull_policy read_only restart scale shm_size stdin_open stop_grace_period stop_signal storage_opt tty ulimits`);

const oneOf = (pattern: RegExp): z.ZodType => z.string().regex(pattern);
const nothing = z.union([z.literal(''), z.tuple([]), z.strictObject({})]);
const off = flag.refine((on) => !on);

/** Each with the only values that ask for nothing of the host. */
const OPENING = new Map<string, z.ZodType>([
  ...words(
    'cap_add devices device_cgroup_rules gpus pid uts userns_mode cgroup_parent runtime sysctls volumes_from',
  ).map((key): [string, z.ZodType] => [key, nothing]),
  ...words('external_links credential_spec provider').map((key): [string, z.ZodType] => [key, nothing]),
  ['privileged', off],
  ['use_api_socket', off],
  ['ipc', oneOf(/^(private|shareable|none|)$/)],
  ['cgroup', oneOf(/^(private|)$/)],
  ['network_mode', oneOf(/^(bridge|default|none|service:.+|)$/)],
  ['security_opt', z.array(oneOf(/^no-new-privileges([:=]true)?$/))],
  [
    'deploy',
    z.object({
      resources: z.object({ reservations: z.object({ devices: nothing.nullish() }).nullish() }).nullish(),
    }),
  ],
]);

/** The keys by which the service asks for a part of the host, each as a message should name it. */
export function openingKeys(definition: Definition): [key: string, named: string][] {
  return [...OPENING].flatMap(([key, harmless]): [string, string][] => {
    const values = definition.layers(key).map((layer) => readLayer(layer, z.unknown()));
    // Lists and mappings add up, and of texts the last counts.
    const counted = values.filter((value, index) => typeof value === 'object' || index === values.length - 1);
    const asked = counted.find((value) => value !== undefined && !harmless.safeParse(value).success);
    if (asked === undefined) return [];
    const named = key === 'deploy' ? 'deploy.resources.reservations.devices' : key;
    return [[key, quoted(typeof asked === 'string' ? `${named}: ${asked}` : named)]];
  });
}

function checkKeys(definition: Definition): void {
  const opening = openingKeys(definition);
  if (opening[0]) {
    const named = new Intl.ListFormat('en-GB').format(opening.map(([, name]) => name));
    throw definition.problem(
      opening[0][0],
      `${named} would open the host to it, and ${opening[1] ? 'are' : 'is'} refused.`,
    );
  }
  for (const key of definition.keys.keys()) {
    if (!HONOURED.includes(key) && !IGNORED.includes(key) && !OPENING.has(key) && !key.startsWith('x-'))
      throw definition.problem(key, `Berth does not know the key ${quoted(key)}.`);
  }
}

/** `NAME=value` in a list, or a mapping. A name alone takes its value from the variables, if they have one. */
export const pairs = z.union(
  [
    z.array(
      z.string().transform((line): [string, string | null] => {
        const sign = line.indexOf('=');
        return sign < 0 ? [line, null] : [line.slice(0, sign), line.slice(sign + 1)];
      }),
    ),
    z.record(z.string(), z.string().nullable()).transform((mapping) => Object.entries(mapping)),
  ],
  'It must be a mapping of names to plain values, or a list of NAME=value',
);

const envFiles = listOf(
  shortFor(
    'path',
    z.object({ path: z.string(), required: flag.default(true), format: z.literal('raw').optional() }),
  ),
);

export async function environmentOf(
  model: ComposeModel,
  definition: Definition,
): Promise<Record<string, string>> {
  const env = new Map<string, string>();
  const given = definition.all('environment', pairs);
  const own = new Map(given.map(({ item }) => item));
  for (const { item, layer } of definition.all('env_file', envFiles)) {
    const path = model.pathOf(layer, item.path);
    const { variables } = layer;
    const get = (name: string): string | undefined => variables.get(name) ?? own.get(name) ?? env.get(name);
    const found = await model.envFile(path, { ...variables, get }, item.format === 'raw');
    if (!found && item.required)
      model.notes.add(
        `${layer.written.place}: ${quoted(definition.name)} goes without ${quoted(path)}, which is not in the repository.`,
      );
    for (const [name, value] of found ?? []) env.set(name, value);
  }
  for (const {
    item: [name, written],
    layer,
  } of given) {
    const value = written ?? layer.variables.get(name);
    if (value === undefined) env.delete(name);
    else env.set(name, value);
  }
  // Sorted, so that tidying a file asks for no new trust.
  const sorted = Object.fromEntries([...env].sort(([one], [other]) => (one < other ? -1 : 1)));
  const fault = envFault(sorted);
  if (fault) throw definition.problem('environment', fault);
  return sorted;
}

/** As a shell splits it, though nothing is expanded. */
function splitCommand(line: string): string[] {
  const word = /\s*((?:[^\s'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+)/sy;
  const found: string[] = [];
  const text = line.trim();
  while (word.lastIndex < text.length) {
    const written = word.exec(text)?.[1];
    if (written === undefined) throw new Problem(`A closing quote is missing in ${quoted(text)}.`);
    found.push(
      written.replace(
        /\\(.)|'([^']*)'|"((?:[^"\\]|\\.)*)"/gs,
        (_whole, escaped?: string, single?: string, double?: string) =>
          escaped ?? single ?? double?.replace(/\\(.)/gs, '$1') ?? '',
      ),
    );
  }
  return found;
}

const textOrList = z.union([z.string(), z.array(z.string())], 'It must be text, or a list of texts');

function commandOf(definition: Definition, key: string): string[] | undefined {
  const layer = definition.layers(key).at(-1);
  const command = layer && readLayer(layer, textOrList);
  return typeof command === 'string' ? layer && at(layer.written, () => splitCommand(command)) : command;
}

const longPort = z
  .object({ target: z.string(), published: z.string().nullish(), protocol: z.string().default('tcp') })
  .transform(({ target, published, protocol }) => `${published ? `${published}:` : ''}${target}/${protocol}`);
const ports = z
  .array(z.union([z.string(), longPort], 'It must be a port such as "5432:5432"'))
  .max(MAX_PORTS);

function portsOf(definition: Definition): ServiceSpec['ports'] {
  const all = definition
    .all('ports', ports)
    .flatMap(({ item, layer }) => at(layer.written, () => readPorts(item)));
  return [...new Map(all.map((port) => [`${port.published}:${port.target}`, port])).values()];
}

const UNIT_MS: Record<string, number> = { ns: 1e-6, us: 1e-3, ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const duration = z
  .string()
  .max(40)
  .regex(/^(0|(\d+(\.\d+)?(ns|us|ms|s|m|h))+)$/, 'It must be a time such as 10s or 1m30s')
  .transform((text) =>
    [...text.matchAll(/([\d.]+)([a-z]+)/g)].reduce(
      (sum, [, count, unit = '']) => sum + Number(count) * (UNIT_MS[unit] ?? 0),
      0,
    ),
  )
  .transform(Math.ceil)
  .refine((ms) => ms <= 24 * 3_600_000, 'It must be at most 24h');
const healthcheck = z
  .object({
    test: textOrList,
    disable: flag,
    interval: duration,
    timeout: duration,
    start_period: duration,
    retries: z
      .string()
      .regex(/^\d{1,6}$/, 'It must be a whole number')
      .transform(Number),
  })
  .partial();

function healthcheckOf(definition: Definition): ServiceSpec['healthcheck'] {
  const check: z.infer<typeof healthcheck> = {};
  for (const layer of definition.layers('healthcheck')) Object.assign(check, readLayer(layer, healthcheck));
  const [form, ...rest] = typeof check.test === 'string' ? ['CMD-SHELL', check.test] : (check.test ?? []);
  if (check.disable || form === 'NONE') return 'none';
  if (form === undefined) return undefined;
  if (!['CMD', 'CMD-SHELL'].includes(form) || rest.length === 0)
    throw definition.problem('healthcheck', 'Its "test" must be CMD or CMD-SHELL with a command, or NONE.');
  return {
    test: form === 'CMD' ? rest : ['/bin/sh', '-c', ...rest],
    // To Docker, 0 means the default.
    intervalMs: check.interval || 30_000,
    timeoutMs: check.timeout || 30_000,
    retries: check.retries || 3,
    startPeriodMs: check.start_period ?? 0,
  };
}

/** A list of names, or a mapping from them. */
const named = <Value>(value: z.ZodType<Value>): z.ZodType<[string, Value][]> =>
  z.preprocess(
    (given) => (Array.isArray(given) ? Object.fromEntries(given.map((name) => [name, {}])) : given),
    z
      .record(
        z.string(),
        z.preprocess((one) => one ?? {}, value),
      )
      .transform((mapping) => Object.entries(mapping)),
  );

const UNTIL = {
  service_started: 'started',
  service_healthy: 'healthy',
  service_completed_successfully: 'completed',
} as const;
const dependencies = named(
  z.object({
    condition: z
      .enum(['service_started', 'service_healthy', 'service_completed_successfully'])
      .default('service_started'),
    required: flag.default(true),
  }),
);

export type Dependency = ServiceSpec['dependsOn'][number] & { required: boolean; alias?: string };

/** Also those that `links` and `network_mode` imply. */
export function dependenciesOf(definition: Definition): Dependency[] {
  const found = new Map<string, Dependency>();
  const shared = /^service:(.+)/.exec(definition.last('network_mode', z.string()) ?? '')?.[1];
  const links = definition.all('links', z.array(z.string())).map(({ item }) => item);
  for (const [name = '', alias] of [...(shared ? [shared] : []), ...links].map((link) => link.split(':')))
    found.set(name, { name, until: 'started', required: true, alias });
  for (const {
    item: [name, { condition, required }],
  } of definition.all('depends_on', dependencies))
    found.set(name, { ...found.get(name), name, until: UNTIL[condition], required });
  return [...found.values()];
}

function aliasesOf(definition: Definition): string[] {
  const networks = definition.all(
    'networks',
    named(z.object({ aliases: z.array(serviceName).max(64).nullish() })),
  );
  const aliases = [
    definition.last('container_name', serviceName.or(z.literal(''))),
    definition.last('hostname', serviceName.or(z.literal(''))),
    ...networks.flatMap(({ item: [, network] }) => network.aliases ?? []),
  ];
  return [...new Set(aliases)].flatMap((alias) => (alias && alias !== definition.name ? [alias] : []));
}

export function imageOf(definition: Definition): string {
  const image = definition.last('image', z.string());
  if (!image) throw definition.problem('image', 'It has no "image".');
  const fault = imageNameFault(image);
  if (fault) throw definition.problem('image', `The image ${quoted(image)} ${fault}.`);
  return image;
}

/** `dependsOn` is left for the caller, who knows which of the others run. */
export async function readService(model: ComposeModel, definition: Definition): Promise<DeclaredService> {
  const { name, written } = definition;
  if (!serviceName.safeParse(name).success)
    throw written.problem('Its name must be up to 63 letters, digits, dots, dashes and underscores.');
  checkKeys(definition);
  return {
    name,
    image: imageOf(definition),
    aliases: aliasesOf(definition),
    entrypoint: commandOf(definition, 'entrypoint'),
    command: commandOf(definition, 'command'),
    user: definition.last('user', z.string()) || undefined,
    workingDir: definition.last('working_dir', z.string()) || undefined,
    env: await environmentOf(model, definition),
    ports: portsOf(definition),
    healthcheck: healthcheckOf(definition),
    dependsOn: [],
    ...(await mountsOf(model, definition)),
  };
}
