// A cluster does not say what an image declares, so a short-lived pod looks from inside.
import type { V1Pod } from '@kubernetes/client-node';
import { newId } from '@/server/platform/ids';
import { USER_ID } from '@/server/sandbox/environment';
import type { RegistryAccess } from '@/server/sandbox/image-source';
import { SandboxError } from '@/server/sandbox/sandbox';
import type { Cluster } from './cluster';
import { namesOf } from './names';
import { CONTAINER, container } from './pod-spec';
import { deletePod, readPod } from './pods';
import { poll } from './poll';
import { createPod } from './pull-secret';
import { causeOfDelay, containersOf, pullFailureOf } from './trouble';

/** Both are empty for an image without a shell. */
export interface ImageSurvey {
  /** The folders that the runtime made a volume for, which would go with the pod. */
  volumes: string[];
  passwd?: string[];
}

const SURVEY = `while read -r a b c d point rest; do if [ -d "$point" ]; then echo "mount $point"; fi; done < /proc/self/mountinfo
while read -r line; do echo "user $line"; done < /etc/passwd`;
const USUAL_MOUNTS = /^\/((proc|sys|dev|run\/secrets)(\/.*)?|tmp|run)?$/;

export async function surveyImage(
  cluster: Cluster,
  installationId: string,
  image: string,
  { registries, signal }: { registries?: RegistryAccess; signal: AbortSignal },
): Promise<ImageSurvey> {
  const { core, namespace, settings } = cluster;
  const { pod: name, labels } = namesOf(installationId, `survey-${newId()}`);
  const body: V1Pod = {
    metadata: { name, labels },
    spec: {
      restartPolicy: 'Never',
      activeDeadlineSeconds: settings.startSeconds,
      runtimeClassName: settings.runtimeClass,
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      securityContext: { runAsNonRoot: true, runAsUser: USER_ID, seccompProfile: { type: 'RuntimeDefault' } },
      containers: [
        {
          ...container(CONTAINER, settings, { image, limits: { memoryMb: 64, cpus: 1 } }),
          command: ['/bin/sh', '-c', SURVEY],
        },
      ],
    },
  };
  let pod: V1Pod = {};
  async function hasEnded(): Promise<boolean> {
    pod = (await readPod(cluster, name)) ?? {};
    const [status] = containersOf(pod);
    const unpulled = status && pullFailureOf(status);
    if (unpulled) throw new SandboxError(unpulled);
    return status?.state?.terminated !== undefined;
  }

  try {
    await createPod(cluster, body, registries);
    if (!(await poll(settings.startSeconds, hasEnded, signal)))
      throw new SandboxError(await causeOfDelay(cluster, pod));
    const log = await core.readNamespacedPodLog({ namespace, name, limitBytes: 65_536 });
    const linesOf = (kind: string): string[] => log.match(new RegExp(`(?<=^${kind} ).+`, 'gm')) ?? [];
    const passwd = linesOf('user');
    return {
      volumes: [...new Set(linesOf('mount'))].filter((path) => !USUAL_MOUNTS.test(path)).sort(),
      passwd: passwd.length > 0 ? passwd : undefined,
    };
  } finally {
    await deletePod(cluster, name);
  }
}
