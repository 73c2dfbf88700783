import { mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { createRepository } from '@/e2e/support/repository';
import { mirrorObjects } from '@/server/projects/mirror-objects';
import { CommitFiles } from '@/server/session/agent-files/commit-files';
import { readCompose } from './compose-file';
import { composeGrants, servicesOf } from './compose-grants';
import { readEnvFile, substitute } from './compose-variables';

const scratch = mkdtempSync(join(tmpdir(), 'berth-compose-'));
afterAll(() => rmSync(scratch, { recursive: true }));

/** Commits the files and the links, and gives a reader whose services have been through a trust. */
function repositoryWith(contents, links = {}) {
  const repository = createRepository(scratch, contents);
  for (const [path, target] of Object.entries<string>(links))
    symlinkSync(target, join(repository.path, path));
  if (Object.keys(links).length > 0) repository.commit('Add links', {});
  const objects = mirrorObjects(join(repository.path, '.git'));
  const files = new CommitFiles(objects, repository.git('rev-parse', 'HEAD'));
  return async (paths, more = {}) => {
    const found = await readCompose(files, { paths: [paths].flat(), variables: {}, ...more });
    const services = await servicesOf(objects, composeGrants('', found.services));
    return { ...found, services, names: services.map(({ name }) => name) };
  };
}

const given = new Map([
  ['SET', 'value'],
  ['EMPTY', ''],
]);

test.each([
  ['$SET ${SET}x $UNSET.', 'value valuex .'],
  ['${EMPTY:-a} ${EMPTY-b} ${UNSET-c}', 'a  c'],
  ['${SET:+a} ${EMPTY:+b} ${EMPTY+c} ${UNSET+d}', 'a  c '],
  ['${UNSET:-${EMPTY:-${SET}}} ${SET:-${UNSET:?unused}} ${EMPTY?unused}', 'value value '],
  ['${UNSET:-{"a": 1}} $$SET $${SET} $ $1 }', '{"a": 1} $SET ${SET} $ $1 }'],
])('%s is filled in as Compose does', (text, filled) => expect(substitute(text, given)).toBe(filled));

test('an env file is read as Compose reads it', () => {
  const text = String.raw`# A comment
export A = one # two
B=$A#${'$'}{SET}
C='$A \'\n'
D="$A \$A \"\tx
y" # three
E: four
SET
UNSET`;
  expect(Object.fromEntries(readEnvFile('.env', text, given))).toEqual({
    A: 'one',
    B: 'one#value',
    C: "$A '\\n",
    D: 'one $A "\tx\ny',
    E: 'four',
    SET: 'value',
  });
  expect(() => readEnvFile('.env', 'A=1\n\nB="open', given)).toThrow(
    '.env, line 3: A closing quote is missing.',
  );
});

test('a service gets what its file, its env files and the repository give it', async () => {
  const compose = `
x-base: &base
  restart: always
  environment: &env { ZONE: UTC, VERSION: 1.10 }
services:
  seed:
    image: tools:1
    entrypoint: []
    command: sh -c "echo 'a  b' $$HOME" it\\'s
    depends_on: { db: { condition: service_healthy }, web: { condition: service_started } }
    links: [db:postgres]
  db:
    <<: *base
    image: postgres:\${TAG:-15}
    container_name: db-dev
    networks: { default: { aliases: [database] } }
    env_file: [../.env.development, { path: absent.env, required: false }]
    environment:
      <<: *env
      USER: \${OWNER}
      FROM_SERVER: \${PATH}
      HOME:
      TEXT: "two\\nlines "
    ports: ["127.0.0.1:54320:5432", { target: 9187 }, 53:53/udp]
    healthcheck: { test: pg_isready -q, interval: 1m30s, retries: 5 }
    volumes: [data:/data, ./init:/init:ro, ./ignored:/logs, /cache, /etc/localtime:/etc/localtime:ro]
    tmpfs: /run:size=1m
    secrets: [key]
  web: { build: .., image: app, privileged: true, environment: { KEY: "\${KEY:?}" } }
  worker: { image: app }
  dev: { image: node:24, volumes: ["..:/app"] }
  admin: { image: adminer, profiles: [tools] }
volumes: { data: }
secrets: { key: { file: ./key.bin } }`;
  const read = repositoryWith(
    {
      'infra/compose.yaml': `\uFEFF${compose.replaceAll('\n', '\r\n')}`,
      'infra/.env': 'TAG=16\nOWNER=file',
      '.env.development': 'USER=other\r\nURL=pg://$USER@db\r\n',
      'infra/init/1.sql': 'select 1;\r\n',
      'infra/key.bin': Buffer.of(0, 255),
      'schema.sql': 'select 2;',
    },
    { 'infra/init/2.sql': '../../schema.sql' },
  );
  const { services, warnings, notes } = await read('infra/compose.yaml', { variables: { OWNER: 'project' } });
  const file = (target, content) => ({ target, content: Buffer.from(content), executable: false });
  expect(warnings).toEqual([]);
  expect(services).toEqual([
    {
      name: 'db',
      aliases: ['db-dev', 'database', 'postgres'],
      image: 'postgres:16',
      env: {
        ZONE: 'UTC',
        VERSION: '1.10',
        USER: 'project',
        URL: 'pg://project@db',
        FROM_SERVER: '',
        TEXT: 'two\nlines ',
      },
      ports: [
        { target: 5432, published: 54_320 },
        { target: 9187, published: 9187 },
      ],
      healthcheck: {
        test: ['/bin/sh', '-c', 'pg_isready -q'],
        intervalMs: 90_000,
        timeoutMs: 30_000,
        retries: 5,
        startPeriodMs: 0,
      },
      dependsOn: [],
      volumes: [
        { name: 'data', target: '/data', readOnly: false },
        { name: expect.stringMatching(/^infra-ignored-/), target: '/logs', readOnly: false },
        { name: expect.stringMatching(/^db-cache-/), target: '/cache', readOnly: false },
      ],
      tmpfs: ['/run'],
      files: [
        file('/init/1.sql', 'select 1;\r\n'),
        file('/init/2.sql', 'select 2;'),
        file('/run/secrets/key', [0, 255]),
      ],
    },
    expect.objectContaining({
      entrypoint: [],
      command: ['sh', '-c', "echo 'a  b' $HOME", "it's"],
      dependsOn: [{ name: 'db', until: 'healthy' }],
    }),
  ]);
  expect(notes).toEqual([
    expect.stringContaining('"admin" runs only if the variable COMPOSE_PROFILES holds "tools"'),
    expect.stringContaining('"web", "worker", "dev"'),
    expect.stringContaining('Left empty for want of a value: "PATH"'),
  ]);
  expect((await read('infra/compose.yaml', { variables: { COMPOSE_PROFILES: 'a,tools' } })).names).toContain(
    'admin',
  );
});

test('files override, extend and include each other, and a dev container picks among their services', async () => {
  const read = repositoryWith({
    'compose.yaml': `include: [mail/compose.yaml]
services:
  app: { build: { context: ., dockerfile: docker/Dockerfile, args: [A=1] }, environment: [URL=db], depends_on: [db], cap_add: [SYS_PTRACE] }
  db: { extends: { file: base/db.yaml, service: db }, ports: [5432], environment: { B: 2 }, privileged: true }
  cache: { image: redis }`,
    'more.yaml': 'services: { db: { ports: !override [5433], privileged: !reset null, environment: [C=3] } }',
    'base/db.yaml': 'services: { db: { image: postgres, env_file: db.env } }',
    'base/db.env.example': 'A=1\nB=1',
    'mail/compose.yaml': 'services: { mail: { image: "mail:${TAG}" } }',
    'mail/.env': 'TAG=7',
  });
  const { services, main, notes } = await read(['compose.yaml', 'more.yaml'], {
    main: 'app',
    only: ['mail'],
  });
  expect(services).toMatchObject([
    { name: 'mail', image: 'mail:7' },
    { name: 'db', env: { A: '1', B: '2', C: '3' }, ports: [{ target: 5433 }] },
  ]);
  expect(main).toEqual({
    build: { context: '.', dockerfile: 'docker/Dockerfile', args: { A: '1' } },
    env: { URL: 'db' },
  });
  expect(notes.join('\n')).toMatch(/db.env.example stands in.*line 3: "cap_add" is ignored/s);
});

test('any text in a service comes back from its trust as it was', async () => {
  const text = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.string({ unit: fc.constantFrom(...Array.from(' \n\r\t:#-"\'\\[]{},&*!|>%@`01.e~'), 'null', '---') }),
  );
  const objects = mirrorObjects(scratch);
  const survives = fc.asyncProperty(text, fc.array(text), async (value, command) => {
    const service = {
      name: 'db',
      image: 'x',
      aliases: [],
      ports: [],
      dependsOn: [],
      tmpfs: [],
      files: [],
      command,
      user: value,
      env: { [`A${value}`]: value },
      volumes: [{ name: 'data', target: `/${value}`, readOnly: true }],
    };
    expect(await servicesOf(objects, composeGrants('', [service]))).toEqual([service]);
  });
  await fc.assert(survives, { seed: 1, numRuns: 300 });
});

const REFUSED = [
  ['privileged: true', '"privileged: true" would open the host'],
  ['privileged: "${ON:-yes}"', '"privileged: yes" would open the host'],
  ['<<: { cap_add: [SYS_ADMIN], devices: [/dev/fuse] }', '"cap_add" and "devices" would open the host'],
  ['network_mode: host', '"network_mode: host" would open'],
  ['network_mode: container:other', '"network_mode: container:other" would open'],
  ['pid: host', '"pid: host" would open'],
  ['ipc: host', '"ipc: host" would open'],
  ['userns_mode: host', '"userns_mode: host" would open'],
  ['security_opt: [seccomp:unconfined]', '"security_opt" would open'],
  ['use_api_socket: true', '"use_api_socket: true" would open'],
  [
    'deploy: { resources: { reservations: { devices: [{ capabilities: [gpu] }] } } }',
    'reservations.devices" would open',
  ],
  ['volumes: [/var/run/docker.sock:/s]', '"/var/run/docker.sock" is the engine’s socket'],
  ['volumes: [/etc:/x]', '"/etc" is a path on the host'],
  ['volumes: [{ type: bind, source: ../other, target: /x }]', '"../other" is a path on the host'],
  ['volumes: [~/.ssh:/x]', '"~/.ssh" is a path on the host'],
  ["volumes: ['C:\\data:/x']", 'is a path on the host'],
  ['env_file: /etc/environment', '"/etc/environment" is a path on the host'],
  ['volumes: [absent:/x]', 'The volume "absent" is not declared'],
  ['volumes: [data]', 'It must start with "/"'],
  ['post_start: [{ command: id }]', 'Berth does not know the key "post_start"'],
  ['ports: [65536]', '"65536" is not within 1 to 65535'],
  ['ports: 5432', '"ports": It must be a list'],
  ['ports: ["5433:5432"]', 'The services "good" and "bad" both use port 5432'],
  ['ports: ["5432:80"]', 'both use port 5432'],
  ['ports: [100-131, 200-231, 300]', 'has over 64 ports'],
  ['ports: [28128]', 'which is Berth’s own'],
  ['command: echo "open', 'A closing quote is missing'],
  ['environment: { A: "${B:?set it}" }', 'The variable B needs a value (set it)'],
  ['environment: { A: "${B/x/y}" }', 'has a malformed ${...}'],
  ['healthcheck: { test: [pg_isready] }', 'must be CMD or CMD-SHELL'],
  ['healthcheck: { test: "true", interval: 5 }', 'It must be a time such as 10s'],
  ['depends_on: [absent]', 'which the file does not have'],
  ['depends_on: [bad]', 'wait for each other'],
];
const AWAY = [
  ['volumes: [./out:/x]', '"out" is a symlink that leads to nothing in the repository'],
  ['volumes: [./folder:/x]', '"folder/up" is a symlink that leads to nothing in the repository'],
  ['env_file: out', '"out" is a symlink that leads to nothing in the repository'],
  ['volumes: [bound:/x]', '"driver_opts" of the volume "bound" would open the host'],
];
const withLine = (line) => `services:
  good: { image: postgres, ports: [5432], privileged: false, cap_add: [], security_opt: ["no-new-privileges:true"] }
  bad:
    image: tools
    ${line}
  after: { image: tools, depends_on: [bad] }
volumes: { bound: { driver_opts: { o: bind, device: /etc } } }`;

const aliases = Array.from(
  { length: 30 },
  (_, index) => `x-${index + 1}: &a${index + 1} [*a${index}, *a${index}]`,
);
const UNUSABLE = [
  ['services:\n  db:\n\timage: x', /line 3: .*not valid YAML. Tabs/],
  ['services:\n  db:\n    image: a\n    image: b', /line 4: .*"image" is there twice/],
  ['services:\n  db: *absent', /line 2: .*No anchor &absent/],
  ['services:\n  db:\n    image:\u00a0x\n    user: a', /line 3: .*no-break space/],
  ['services: [db]', /line 1: .*"services" must be a mapping/],
  ['db:\n  image: x', /line 1: .*"db" is no section/],
  ['# Nothing yet', /It has no services/],
  ['services: { db: &db { <<: *db } }', /refers to itself/],
  ['services: { db: { extends: db } }', /goes round in a circle/],
  ['include: [../outside.yaml]', /is a path on the host/],
  [`x-0: &a0 a\n${aliases.join('\n')}\nservices: { db: { image: x, command: *a30 } }`, /comes to over 4 MB/],
  [`x-0: ${'['.repeat(20_000)}`, /nests too deeply|not valid YAML/],
  [`# ${'x'.repeat(131_072)}`, /larger than 128 KB/],
] as const;

const faulty = repositoryWith(
  {
    ...Object.fromEntries([...REFUSED, ...AWAY].map(([line], index) => [`${index}.yaml`, withLine(line)])),
    ...Object.fromEntries(UNUSABLE.map(([text], index) => [`unusable-${index}.yaml`, text])),
    'folder/file': '',
  },
  { out: '/etc/hostname', 'folder/up': '../../..' },
);

test.each([...REFUSED, ...AWAY].map(([line, cause], index) => ({ line, cause, index })))(
  '$line keeps its service from running, and no other that can do without it',
  async ({ cause, index }) => {
    const { names, warnings } = await faulty(`${index}.yaml`);
    expect(names).toEqual(['good']);
    expect(warnings).toEqual([
      expect.stringContaining(cause),
      expect.stringContaining('It depends on "bad"'),
    ]);
    const line = index < REFUSED.length ? 5 : '[37]';
    expect(warnings[0]).toMatch(new RegExp(`^${index}.yaml, line ${line}: The service "bad" does not run`));
  },
);

test.each(UNUSABLE.map(([, cause], index) => ({ cause, index })))(
  'a file that cannot be used says $cause',
  async ({ cause, index }) => {
    expect(await faulty(`unusable-${index}.yaml`)).toMatchObject({
      services: [],
      warnings: [expect.stringMatching(cause)],
    });
  },
);
