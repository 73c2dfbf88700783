import { createServer } from 'node:http';
import type { V1Pod } from '@kubernetes/client-node';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { IMAGES, kubectl } from '@/e2e/support/cluster';
import { listen } from '@/e2e/support/listen';
import { type TestSandboxes, testSandboxes } from '@/e2e/support/sandboxes';
import { shell } from '@/e2e/support/shell';
import { until } from '@/e2e/support/until';
import { DEFAULT_LIMITS } from '@/lib/protocol/setup';
import type { ImageSource } from '@/server/sandbox/image-source';
import { namesOf } from '@/server/sandbox/kubernetes/names';
import type { WantedSpec } from '@/server/sandbox/on-demand-sandbox';

let sandboxes: TestSandboxes;
const specs = new Map<string, WantedSpec>();
const specOf = async (id: string) => specs.get(id) ?? { limits: DEFAULT_LIMITS };

const sh = (id: string, command: string) => shell(sandboxes.get(id), command);
const podName = (id: string) => namesOf(sandboxes.installationId, id).pod;
const podOf = async (id: string): Promise<V1Pod> =>
  JSON.parse(await kubectl(['get', 'pod', podName(id), '-o', 'json']));
const uidOf = async (id: string) => (await podOf(id)).metadata?.uid;

/** Waits until these kinds, and no others, are all that the cluster holds of a sandbox. */
function untilLeft(id: string, kinds: string) {
  const query = ['get', 'pods,pvc', '-l', `berth.sandbox=${id}`, '-o', 'jsonpath={.items[*].kind}'];
  return until(`only "${kinds}" to be left`, async () => (await kubectl(query)) === kinds);
}

function useImage(id: string, source: ImageSource, limits = DEFAULT_LIMITS) {
  specs.set(id, { image: { projectId: id, source }, limits });
}

beforeAll(async () => {
  const walled = {
    apiVersion: 'node.k8s.io/v1',
    kind: 'RuntimeClass',
    metadata: { name: 'walled' },
    handler: 'runc',
  };
  await kubectl(['apply', '-f', '-'], JSON.stringify(walled));
  sandboxes = await testSandboxes('kubernetes', { specOf, kubernetes: { runtimeClass: 'walled' } });
});
afterAll(() => sandboxes.close());

describe('a pod', () => {
  test('has its runtime class, requests and limits, a system call filter, and no token', async () => {
    const id = 'Not_a_DNS_name_';
    specs.set(id, { limits: { memoryMb: 300, cpus: 1.5 } });
    expect(await sh(id, 'grep Seccomp: /proc/self/status; ls /var/run/secrets 2>&1 || true')).toMatch(
      /2\n.*No such file/,
    );
    expect(await sh(id, `node -e 'Buffer.alloc(6e8, 1)' 2> /dev/null; echo $?`)).toMatch(/137$/);
    expect(await sh(id, '(sleep 0.1 &); sleep 1; ps -eo stat')).not.toContain('Z');
    expect((await podOf(id)).spec).toMatchObject({
      runtimeClassName: 'walled',
      containers: [{ resources: { limits: { cpu: '1500m' }, requests: { cpu: '100m', memory: '256Mi' } } }],
    });
    expect(sandboxes.programs).toContain('jupyter');
    expect(sandboxes.status.lacks.join()).toContain('No check of the network policy');
    await sandboxes.remove(id);
  });

  test("takes a project's image, with its PATH, even if it has no Node and no ripgrep", async () => {
    useImage('bare', { name: IMAGES.bare });
    expect(await sh('bare', 'git init -q; git status -s; command -v node rg')).toBe(
      '/opt/berth/bin/node\n/opt/berth/bin/rg',
    );
    expect(await sh('bare', 'echo $PATH')).toContain(':/opt/tools/bin:');
    await sandboxes.remove('bare');
    await untilLeft('bare', '');
  });

  test('outlives its server, and is made anew on its claim when it is lost or outdated', async () => {
    await sandboxes.restart({ specOf });
    await sh('kept', 'echo kept > file; chmod 600 file; touch /tmp/same-pod');
    await sandboxes.restart({ specOf });
    expect(await sh('kept', 'ls /tmp/same-pod')).toBe('/tmp/same-pod');

    const lost = sh('kept', 'sleep 600').catch(String);
    await kubectl(['delete', 'pod', podName('kept')]);
    expect(await lost).toContain('Its pod was removed');
    expect(await sh('kept', 'cat file; stat -c %a file')).toBe('kept\n600');

    const before = await uidOf('kept');
    await kubectl(['label', 'pod', podName('kept'), '--overwrite', 'berth.version=older']);
    await sandboxes.restart({ specOf });
    expect(await sh('kept', 'cat file')).toBe('kept');
    expect(await uidOf('kept')).not.toBe(before);
  });

  test('is removed when idle or unknown, and its claim stays', async () => {
    await sh('orphan', 'echo mine > file');
    await sh('kept', 'true');
    await sandboxes.restart({ idleSeconds: 0.1, known: () => new Set(['kept']) });
    await untilLeft('kept', 'PersistentVolumeClaim');
    await untilLeft('orphan', 'PersistentVolumeClaim');
    await sandboxes.restart({ specOf });
    // The read-only scope may also be the first to start.
    expect(await shell(sandboxes.get('orphan', 'read-only'), 'cat file')).toBe('mine');
    await sandboxes.remove('orphan');
    await untilLeft('orphan', '');
  });
});

describe('bad input', () => {
  test('an image without git, and a Dockerfile, are refused before a claim is made', async () => {
    await sandboxes.restart({ specOf });
    useImage('unfit', { name: IMAGES.noGit });
    await expect(sh('unfit', 'true')).rejects.toThrow('The image has no git.');
    useImage('unfit', { dockerfile: 'FROM scratch', network: 'none', limits: DEFAULT_LIMITS });
    await expect(sh('unfit', 'true')).rejects.toThrow('A cluster cannot build a Dockerfile');
    await untilLeft('unfit', '');
  });

  test('an image that cannot be pulled is named', async () => {
    const registry = createServer((_, response) => response.writeHead(404).end());
    const image = `127.0.0.1:${await listen(registry)}/missing:1`;
    onTestFinished(() => registry.close().closeAllConnections());
    await sandboxes.restart({ image });
    await expect(sh('never', 'true')).rejects.toThrow(
      new RegExp(`cannot pull the image ${image}.*pull secret`),
    );
  });

  test.each([
    [{ runtimeClass: 'absent' }, /RuntimeClass "absent" not found.*BERTH_KUBERNETES_RUNTIME_CLASS/],
    [{ namespace: 'default' }, /cannot list resource "pods".*BERTH_KUBERNETES_NAMESPACE/],
  ])('%j names the setting', async (kubernetes, message) => {
    await sandboxes.restart({ kubernetes });
    await expect(sh('never', 'true')).rejects.toThrow(message);
  });

  test('a pod that no node takes says so as it waits, and a removal ends the wait', async () => {
    specs.set('huge', { limits: { memoryMb: 1_000_000, cpus: 1 } });
    await sandboxes.restart({ specOf, kubernetes: { requestMb: 1_000_000 } });
    const call = sh('huge', 'true').catch(String);
    await until('the reason', () => sandboxes.get('huge').state.detail?.includes('Insufficient memory'));
    await sandboxes.remove('huge');
    expect(await call).toContain('removed');
    await untilLeft('huge', '');
  });

  test('a pod without a node or a volume gives up with the cause, and leaves no useless claim', async () => {
    const kubernetes = { requestMb: 1_000_000, startSeconds: 25 };
    const other = await testSandboxes('kubernetes', {
      kubernetes: { storageClass: 'absent', startSeconds: 25 },
    });
    onTestFinished(() => other.close());
    await sandboxes.restart({ specOf, kubernetes });
    const [noNode, noVolume] = await Promise.all([
      sh('huge', 'true').catch(String),
      shell(other.get('unstored'), 'true').catch(String),
    ]);
    expect(noNode).toMatch(/No node took its pod.*Insufficient memory.*BERTH_KUBERNETES_REQUEST_MB/s);
    expect(noVolume).toMatch(/no volume.*"absent" not found.*BERTH_KUBERNETES_STORAGE_CLASS/);
    await untilLeft('unstored', '');
  });
});

test("the server's account can do nothing else", async () => {
  const may = (...what: string[]) =>
    kubectl(['auth', 'can-i', '--as=system:serviceaccount:berth:berth', ...what]).catch((error) =>
      error.stdout.trim(),
    );
  expect(await may('create', 'pods')).toBe('yes');
  const others = [
    'get secrets',
    'patch pods',
    'delete networkpolicies',
    'create pods --namespace=berth',
    'list nodes',
  ];
  for (const what of others) expect(await may(...what.split(' ')), what).toBe('no');
});
