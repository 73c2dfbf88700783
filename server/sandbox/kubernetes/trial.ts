// Pods that are made as a sandbox's is, looked at, and removed.
import type { V1Pod } from '@kubernetes/client-node';
import { newId } from '@/server/platform/ids';
import type { Preparation } from '@/server/sandbox/backend';
import type { RegistryAccess } from '@/server/sandbox/image-source';
import type { Cluster } from './cluster';
import type { Place } from './exec';
import { namesOf, SANDBOX_ID } from './names';
import { CONTAINER } from './pod-spec';
import { deletePod, runningPod } from './pods';

export const TRIAL_PORT = 28_129;
const LISTENER = `require("net").createServer((socket) => socket.on("error", () => {}).end()).listen(${TRIAL_PORT})`;
const LIMITS = { memoryMb: 512, cpus: 1 };

export interface TrialPod extends Place {
  labels: Record<string, string>;
  address: string | undefined;
}

export interface Trial {
  cluster: Cluster;
  installationId: string;
  image: string;
  /** Pull the image even if the node has it. */
  pull?: boolean;
  registries?: RegistryAccess;
  preparation: Preparation;
}

type StartPod = (labels?: Record<string, string>) => Promise<TrialPod>;

function lifetimeSeconds({ settings }: Cluster): number {
  return settings.startSeconds + 300;
}

/** The pods that `work` starts share a node, and each listens on `TRIAL_PORT`. */
export async function withTrialPods<T>(trial: Trial, work: (start: StartPod) => Promise<T>): Promise<T> {
  const { cluster, installationId, image, pull = false, registries, preparation } = trial;
  const group = namesOf(installationId, `trial-${newId()}`);
  const over = new AbortController();
  const signal = AbortSignal.any([preparation.signal, over.signal]);
  const starts = new Map<string, Promise<V1Pod>>();
  let lastStep = '';
  const report = (step: string): void => {
    if (step !== lastStep) preparation.report((lastStep = step));
  };

  const start: StartPod = async (labels) => {
    const pod = `${group.pod}-${starts.size + 1}`;
    const names = { ...group, pod, labels: { ...group.labels, ...labels }, annotations: {} };
    const job = { script: LISTENER, seconds: lifetimeSeconds(cluster), pull };
    const plan = { names, image, limits: LIMITS, runtimeVersion: '', trial: job, registries };
    const starting = runningPod(cluster, plan, { report, signal });
    starts.set(pod, starting);
    const { metadata, status } = await starting;
    return { cluster, pod, container: CONTAINER, labels: metadata?.labels ?? {}, address: status?.podIP };
  };

  try {
    return await work(start);
  } finally {
    over.abort();
    await Promise.allSettled(starts.values());
    await Promise.allSettled([...starts.keys()].map((pod) => deletePod(cluster, pod)));
  }
}

/** Whether it is a trial pod that a killed server left behind. */
export function isAbandoned(cluster: Cluster, { metadata }: V1Pod): boolean {
  const age = Date.now() - (metadata?.creationTimestamp?.getTime() ?? Date.now());
  return !metadata?.annotations?.[SANDBOX_ID] && age > lifetimeSeconds(cluster) * 1000;
}
