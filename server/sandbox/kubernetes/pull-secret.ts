// How a pod gets at a project's private images.
import type { V1Pod, V1Secret } from '@kubernetes/client-node';
import type { RegistryAccess } from '@/server/sandbox/image-source';
import { type Cluster, MISSING, unless } from './cluster';

/**
 * Only the kubelet reads the secret, and the cluster deletes it with the pod. A private image is asked of its
 * registry at every start, since a node would otherwise give its copy to any pod that knows the name.
 */
export async function createPod(cluster: Cluster, pod: V1Pod, registries?: RegistryAccess): Promise<void> {
  const { core, namespace } = cluster;
  const body = structuredClone(pod);
  const auths: Record<string, { username: string; password: string }> = {};
  for (const container of [...(body.spec?.initContainers ?? []), ...(body.spec?.containers ?? [])]) {
    const { image = '' } = container;
    const login = registries?.loginFor(image);
    if (login) {
      const { registry, ...auth } = login;
      auths[registry] = auth;
      if (!registries?.isPrivate(image)) registries?.markPrivate(image);
    }
    if (registries?.isPrivate(image)) container.imagePullPolicy = 'Always';
  }
  if (!body.spec || Object.keys(auths).length === 0) {
    await core.createNamespacedPod({ namespace, body });
    return;
  }

  // A pod that names a secret no longer gets those of its service account, which a dry run tells.
  const usual = await core.createNamespacedPod({ namespace, body, dryRun: 'All' });
  const name = `${body.metadata?.name}.pull`;
  body.spec.imagePullSecrets = [{ name }, ...(usual.spec?.imagePullSecrets ?? [])];
  const labels = body.metadata?.labels;
  const secret: V1Secret = {
    metadata: { name, labels },
    type: 'kubernetes.io/dockerconfigjson',
    stringData: { '.dockerconfigjson': JSON.stringify({ auths }) },
  };
  const removeSecret = (): Promise<unknown> =>
    unless(MISSING, core.deleteNamespacedSecret({ namespace, name }));
  await removeSecret();
  await core.createNamespacedSecret({ namespace, body: secret });
  const { metadata } = await core.createNamespacedPod({ namespace, body }).catch(async (error: unknown) => {
    await removeSecret();
    throw error;
  });
  const owner = { apiVersion: 'v1', kind: 'Pod', name: metadata?.name ?? '', uid: metadata?.uid ?? '' };
  secret.metadata = { name, labels, ownerReferences: [owner] };
  await core.replaceNamespacedSecret({ namespace, name, body: secret });
}
