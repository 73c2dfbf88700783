// Reads from a pod's status, in plain words, why it has ended or does not run yet.
import type { V1ContainerStatus, V1Pod } from '@kubernetes/client-node';
import { IMAGE_NEEDS } from '@/server/sandbox/image-needs';
import { OutputTail } from '@/server/sandbox/output-tail';
import type { Cluster } from './cluster';
import { CONTAINER, INSTALLER } from './pod-spec';

const PULL_FAILURES = ['ErrImagePull', 'ImagePullBackOff', 'InvalidImageName', 'ErrImageNeverPull'];

export function containersOf({ status }: V1Pod): V1ContainerStatus[] {
  return [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
}

export function pullFailureOf({ image, state }: V1ContainerStatus): string | undefined {
  const { reason = '', message } = state?.waiting ?? {};
  if (!PULL_FAILURES.includes(reason)) return undefined;
  return `The cluster cannot pull the image ${image} (${message ?? reason}). Check its name. A private image needs a registry login, on the Set-up tab, or a pull secret on the namespace's default service account.`;
}

/** Nothing while the pod runs or may yet run. A service's end is not the pod's. */
export function causeOfEnd(pod: V1Pod): string | undefined {
  if (pod.metadata?.deletionTimestamp) return 'Its pod was removed.';
  const { phase, reason, message } = pod.status ?? {};
  if (phase === 'Failed' && message) return `Its pod was ended by the cluster (${reason}): ${message}`;

  for (const status of containersOf(pod).filter(({ name }) => name === INSTALLER || name === CONTAINER)) {
    const { name, state: { terminated } = {} } = status;
    const unpulled = pullFailureOf(status);
    if (unpulled) return unpulled;
    if (!terminated || (name === INSTALLER && terminated.exitCode === 0)) continue;
    const log = new OutputTail();
    log.write(terminated.message ?? '');
    const memory = terminated.reason === 'OOMKilled' ? ', out of memory' : '';
    return log.after(
      name === INSTALLER
        ? `Berth's executor could not be installed with this image${memory}. ${IMAGE_NEEDS}`
        : `Its container exited with code ${terminated.exitCode}${memory}.`,
    );
  }
  return phase === 'Failed' || phase === 'Succeeded' ? 'Its pod has ended.' : undefined;
}

function schedulersObjection({ status }: V1Pod): string | undefined {
  return status?.conditions?.find((each) => each.type === 'PodScheduled' && each.status === 'False')?.message;
}

export function progressOf(pod: V1Pod): string {
  const objection = schedulersObjection(pod);
  if (!objection) return 'Starting the pod';
  return objection.includes('unbound') ? 'Waiting for its volume' : `Waiting for a node. ${objection}`;
}

/** For a pod whose time is up. */
export async function causeOfDelay(cluster: Cluster, pod: V1Pod): Promise<string> {
  const { core, namespace, settings } = cluster;
  const within = `within ${settings.startSeconds} seconds (BERTH_KUBERNETES_START_SECONDS)`;
  const claim = pod.spec?.volumes?.find((each) => each.persistentVolumeClaim)?.persistentVolumeClaim;
  const name = claim?.claimName;
  const wanted = name && (await core.readNamespacedPersistentVolumeClaim({ namespace, name }));
  const objection = schedulersObjection(pod);
  // A claim may also wait only because its pod has no node.
  if (wanted && wanted.status?.phase === 'Pending' && (!objection || /volume/i.test(objection))) {
    const event = await lastEvent(cluster, wanted.metadata?.uid);
    return `Its claim got no volume ${within}: ${event}. Set BERTH_KUBERNETES_STORAGE_CLASS to a class from: kubectl get storageclass`;
  }
  if (objection)
    return `No node took its pod ${within}: ${objection} Make room on a node, or lower BERTH_KUBERNETES_REQUEST_MB or BERTH_KUBERNETES_REQUEST_MILLICPUS.`;
  const event = await lastEvent(cluster, pod.metadata?.uid);
  return `Its pod did not start ${within}: ${event}. See: kubectl get events -n ${namespace}`;
}

async function lastEvent({ core, namespace }: Cluster, uid: string | undefined): Promise<string> {
  const { items } = await core.listNamespacedEvent({ namespace, fieldSelector: `involvedObject.uid=${uid}` });
  const event = items.findLast(({ type }) => type === 'Warning') ?? items.at(-1);
  return event?.message ?? 'the cluster gives no reason';
}
