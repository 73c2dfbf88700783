import { execFile } from 'node:child_process';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { agentShell } from '@/e2e/support/agent-shell';
import { clusterSettings, IMAGES, kubectl } from '@/e2e/support/cluster';
import { REGISTRY_LOGIN, startImageRegistry } from '@/e2e/support/image-registry';
import { sharedBerth } from '@/e2e/support/shared-berth';
import { until } from '@/e2e/support/until';

const { model, api } = await sharedBerth({ backend: 'kubernetes' });

test('a private image is pulled with a secret that goes with its pod, and the node’s copy serves no other project', async () => {
  const registry = await startImageRegistry();
  onTestFinished(() => registry.close());
  const name = `${registry.host}/team/tools:1`;
  await promisify(execFile)(
    'ctr',
    [
      `--address=${join(dirname(clusterSettings().KUBECONFIG ?? ''), 'containerd.sock')}`,
      ...'--namespace=k8s.io images push --plain-http'.split(' '),
      `--user=${REGISTRY_LOGIN.username}:${REGISTRY_LOGIN.password}`,
      name,
      `docker.io/library/${IMAGES.bare}`,
    ],
    { maxBuffer: Infinity },
  );
  await api.request('PUT', '/installation/network', { privateHosts: [registry.host] });
  const [owner, other] = [await api.createProject(), await api.createProject()];
  await api.request('PUT', `/projects/${owner}/registries/${registry.host}`, REGISTRY_LOGIN);
  const choices = { image: { kind: 'name', name } };
  await api.request('PUT', `/projects/${owner}/setup`, choices);
  const shell = agentShell(api, model, await api.createSession(owner));
  expect(await shell.run('echo pulled')).toBe('pulled');

  await api.request('PUT', `/projects/${other}/setup`, choices);
  const failure = await until(
    'the refusal',
    async () => (await (await api.request('GET', `/projects/${other}/setup`)).json()).build?.failure,
  );
  expect(failure).toMatch(/cannot pull the image.*401 Unauthorized/);

  const owners = () =>
    kubectl([
      'get',
      'secrets',
      '-l',
      'berth.sandbox',
      '-o',
      'jsonpath={.items[*].metadata.ownerReferences[0].kind}',
    ]);
  expect(await owners()).toContain('Pod');
  await api.request('DELETE', `/sessions/${shell.id}`);
  await until(
    'the secrets to go',
    async () => (await kubectl(['get', 'secrets', '-l', 'berth.sandbox', '-o', 'name'])) === '',
  );
});
