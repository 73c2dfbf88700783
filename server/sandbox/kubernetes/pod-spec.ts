import type { V1Container, V1Pod, V1Volume, V1VolumeMount } from '@kubernetes/client-node';
import { HOME } from '@/lib/executor/operation';
import { NODE_PATH, RUNTIME_FOLDER, SOCKET_FOLDER } from '@/lib/executor/runtime';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import type { Limits } from '@/lib/protocol/setup';
import type { KubernetesSettings } from '@/server/platform/settings';
import { executorEnvironment, USER_ID } from '@/server/sandbox/environment';
import type { RegistryAccess } from '@/server/sandbox/image-source';
import { LABEL } from '@/server/sandbox/labels';
import { STOP_SECONDS } from '@/server/sandbox/services';
import { digest, type Names } from './names';

export const CONTAINER = 'sandbox';
export const INSTALLER = 'installer';
export const INCOMING = '/incoming';
export const DELIVERED = `${INCOMING}/delivered`;

// The kubelet would make the two folders as root, and git refuses a repository that is somebody else's.
const INSTALL = `set -e
for folder in /files/workspace /files/home; do if mkdir $folder 2>/dev/null; then chmod 00755 $folder; fi; done
until [ -e ${DELIVERED} ]; do sleep 0.05; done
sh ${INCOMING}/install.sh
if [ -e ${INCOMING}/services.sh ]; then sh ${INCOMING}/services.sh; fi
rm -f ${INCOMING}/*`;

/** What a sandbox's services add to its pod. */
export interface PodServices {
  containers: V1Container[];
  volumes: V1Volume[];
  installerMounts: V1VolumeMount[];
  sandboxMounts: V1VolumeMount[];
  /** The installer runs it before any of them starts. */
  script: string;
}

export interface PodPlan {
  names: Names;
  image: string;
  limits: Limits;
  /** Changes with the executor. */
  runtimeVersion: string;
  registries?: RegistryAccess;
  services?: PodServices;
  /** A pod that Berth only looks at. It has no claim, runs this script in place of the executor, and ends by itself. */
  trial?: { script: string; seconds: number; pull: boolean };
}

export function podSpec(settings: KubernetesSettings, plan: PodPlan): V1Pod {
  const { names, trial, services } = plan;
  const readOnly = names.scope === 'read-only';
  // Only inside is the image's own PATH known.
  const { PATH, ...environment } = executorEnvironment('$PATH', names.scope);
  const program = trial ? ['-e', trial.script] : [`${RUNTIME_FOLDER}/lib/executor.mjs`];
  const files: V1Volume = trial
    ? { name: 'files', emptyDir: {} }
    : { name: 'files', persistentVolumeClaim: { claimName: names.claim } };

  const spec: V1Pod['spec'] = {
    restartPolicy: 'Never',
    terminationGracePeriodSeconds: services ? STOP_SECONDS : 1,
    activeDeadlineSeconds: trial?.seconds,
    runtimeClassName: settings.runtimeClass,
    hostname: 'berth',
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    // A look-up fails at once, instead of waiting for a name server that the policy hides.
    dnsPolicy: 'None',
    dnsConfig: { nameservers: ['127.0.0.1'] },
    securityContext: {
      runAsNonRoot: true,
      runAsUser: USER_ID,
      runAsGroup: USER_ID,
      fsGroup: USER_ID,
      // Otherwise every start would make each file group-writable.
      fsGroupChangePolicy: 'OnRootMismatch',
      seccompProfile: { type: 'RuntimeDefault' },
      // As on Docker, where a web server needs no privilege for port 80.
      sysctls: services && [{ name: 'net.ipv4.ip_unprivileged_port_start', value: '0' }],
    },
    // A ReadWriteOnce claim serves one node, so the second scope joins the first. A pod that matches its own
    // term may go anywhere while there is no other.
    affinity: {
      podAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: [
          { labelSelector: { matchLabels: groupOf(names) }, topologyKey: 'kubernetes.io/hostname' },
        ],
      },
    },
    initContainers: [
      {
        ...container(INSTALLER, settings, plan),
        imagePullPolicy: trial?.pull ? 'Always' : 'IfNotPresent',
        command: ['/bin/sh', '-c', INSTALL],
        workingDir: '/',
        volumeMounts: [
          { name: 'files', mountPath: '/files' },
          { name: 'incoming', mountPath: INCOMING },
          { name: 'runtime', mountPath: RUNTIME_FOLDER },
          ...(services?.installerMounts ?? []),
        ],
      },
    ],
    containers: [
      {
        ...container(CONTAINER, settings, plan),
        // The shell stays as the first process, and reaps orphans.
        command: [
          '/bin/sh',
          '-c',
          `ulimit -c 0; PATH="${PATH}" "$@"; exit $?`,
          'init',
          NODE_PATH,
          ...program,
        ],
        env: Object.entries(environment).map(([name, value]) => ({ name, value })),
        workingDir: WORKSPACE,
        volumeMounts: [
          { name: 'files', subPath: 'workspace', mountPath: WORKSPACE, readOnly },
          { name: 'files', subPath: 'home', mountPath: HOME, readOnly },
          { name: 'runtime', mountPath: RUNTIME_FOLDER, readOnly: true },
          { name: 'socket', mountPath: SOCKET_FOLDER },
          { name: 'scratch', mountPath: '/tmp' },
          { name: 'shared-memory', mountPath: '/dev/shm' },
          ...(services?.sandboxMounts ?? []),
        ],
      },
      ...(services?.containers ?? []),
    ],
    volumes: [
      files,
      { name: 'incoming', emptyDir: {} },
      { name: 'runtime', emptyDir: {} },
      { name: 'socket', emptyDir: { medium: 'Memory', sizeLimit: '1Mi' } },
      { name: 'scratch', emptyDir: { medium: 'Memory', sizeLimit: '1Gi' } },
      { name: 'shared-memory', emptyDir: { medium: 'Memory', sizeLimit: '256Mi' } },
      ...(services?.volumes ?? []),
    ],
  };
  const version = digest(JSON.stringify([spec, plan.runtimeVersion]));
  const labels = { ...names.labels, [LABEL.scope]: names.scope, [LABEL.version]: version };
  return { metadata: { name: names.pod, labels, annotations: names.annotations }, spec };
}

function groupOf({ labels }: Names): Record<string, string> {
  const shared = [LABEL.installation, LABEL.sandbox];
  return Object.fromEntries(Object.entries(labels).filter(([name]) => shared.includes(name)));
}

export function container(
  name: string,
  settings: KubernetesSettings,
  { image, limits }: Pick<PodPlan, 'image' | 'limits'>,
): Pick<V1Container, keyof V1Container> {
  const millicpus = Math.round(limits.cpus * 1000);
  return {
    name,
    image,
    imagePullPolicy: 'IfNotPresent',
    // The end of its log then comes with its status, and the role needs no right to logs.
    terminationMessagePolicy: 'FallbackToLogsOnError',
    resources: {
      limits: { memory: `${limits.memoryMb}Mi`, cpu: `${millicpus}m`, 'ephemeral-storage': '1Gi' },
      requests: {
        memory: `${Math.min(settings.requestMb, limits.memoryMb)}Mi`,
        cpu: `${Math.min(settings.requestMillicpus, millicpus)}m`,
        'ephemeral-storage': '256Mi',
      },
    },
    securityContext: {
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      capabilities: { drop: ['ALL'] },
    },
  };
}
