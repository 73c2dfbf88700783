import type { V1Pod } from '@kubernetes/client-node';
import type { Preparation } from '@/server/sandbox/backend';
import { LABEL } from '@/server/sandbox/labels';
import { SandboxError } from '@/server/sandbox/sandbox';
import { type Cluster, MISSING, unless } from './cluster';
import { CONTAINER, INSTALLER, type PodPlan, podSpec } from './pod-spec';
import { poll } from './poll';
import { createPod } from './pull-secret';
import { deliverRuntime } from './runtime';
import { causeOfDelay, causeOfEnd, containersOf, progressOf } from './trouble';

const REMOVAL_SECONDS = 60;

export function readPod({ core, namespace }: Cluster, name: string): Promise<V1Pod | undefined> {
  return unless(MISSING, core.readNamespacedPod({ namespace, name }));
}

/** Takes over the pod if it is alive and as planned, and otherwise makes it anew. One that cannot start is removed. */
export async function runningPod(cluster: Cluster, plan: PodPlan, preparation: Preparation): Promise<V1Pod> {
  const name = plan.names.pod;
  const body = podSpec(cluster.settings, plan);
  const found = await readPod(cluster, name);
  if (!found || versionOf(found) !== versionOf(body) || causeOfEnd(found) !== undefined) {
    if (found) await removePod(cluster, name, preparation.signal);
    await createPod(cluster, body, plan.registries);
  }
  try {
    return await untilRunning(cluster, plan, preparation);
  } catch (error) {
    if (!preparation.signal.aborted && error instanceof SandboxError) await deletePod(cluster, name);
    throw error;
  }
}

function versionOf({ metadata }: V1Pod): string | undefined {
  return metadata?.labels?.[LABEL.version];
}

async function untilRunning(
  cluster: Cluster,
  plan: PodPlan,
  { report, signal }: Preparation,
): Promise<V1Pod> {
  const name = plan.names.pod;
  let delivered = false;
  let pod: V1Pod = {};
  const runs = (container: string): boolean =>
    containersOf(pod).some((each) => each.name === container && each.state?.running);

  async function advance(): Promise<boolean> {
    const earlier = pod;
    const current = await readPod(cluster, name);
    if (!current) throw new SandboxError('Its pod was removed.');
    pod = current;
    const cause = causeOfEnd(pod);
    if (cause !== undefined) throw new SandboxError(cause);
    if (runs(CONTAINER)) return true;
    if (!earlier.metadata || progressOf(pod) !== progressOf(earlier)) report(progressOf(pod));
    if (!delivered && runs(INSTALLER)) {
      await deliverRuntime({ cluster, pod: name, container: INSTALLER }, signal, plan.services?.script);
      delivered = true;
    }
    return false;
  }

  if (await poll(cluster.settings.startSeconds, advance, signal)) return pod;
  throw new SandboxError(await causeOfDelay(cluster, pod));
}

/** Does not wait for its end. */
export async function deletePod({ core, namespace }: Cluster, name: string): Promise<void> {
  await unless(MISSING, core.deleteNamespacedPod({ namespace, name }));
}

/** Never by force: a pod on a silent node may still be writing to its volume. */
export async function removePod(cluster: Cluster, name: string, signal?: AbortSignal): Promise<void> {
  await deletePod(cluster, name);
  if (await poll(REMOVAL_SECONDS, async () => !(await readPod(cluster, name)), signal)) return;
  throw new SandboxError(
    `The pod ${name} does not end, so its node may be down. Once the node is known to be off, run: kubectl delete pod ${name} -n ${cluster.namespace} --force`,
  );
}
