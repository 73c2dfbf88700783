// What services add to a pod. The namespace's policy allows no root, so each runs as the sandbox's user, as the
// official images permit.
import type { V1Container, V1VolumeMount } from '@kubernetes/client-node';
import { HOME, STATE_FOLDER } from '@/lib/executor/operation';
import type { Limits } from '@/lib/protocol/setup';
import type { KubernetesSettings } from '@/server/platform/settings';
import { USER_ID } from '@/server/sandbox/environment';
import {
  fingerprintOf,
  hostNamesOf,
  limitsOfEach,
  type ServiceSpec,
  volumesOf,
} from '@/server/sandbox/services';
import type { ImageSurvey } from './image-survey';
import { digest } from './names';
import { container, type PodServices } from './pod-spec';

/**
 * A pod starts all its containers at once, but the kubelet keeps trying one whose mount it cannot make. So a service
 * that depends on others mounts a folder below a file in here, until the server deletes that file.
 */
export const GATES = '/run/berth-gates';
/** The next start empties each volume that has a file in here. */
export const TO_ERASE = `${STATE_FOLDER}/services-to-erase`;

const COPIES = '/copies';
const DATA = '/files/services';

export type Surveyed = { service: ServiceSpec; survey: ImageSurvey };

/** A service that has changed is not found in the pod. */
export function containerName(service: ServiceSpec): string {
  return `service-${fingerprintOf(service)}`;
}

export function podServices(settings: KubernetesSettings, all: Surveyed[], limits: Limits): PodServices {
  const steps = [
    'set -e',
    `for marker in ${TO_ERASE.replace(HOME, '/files/home')}/*; do if [ -f "$marker" ]; then rm -rf "${DATA}/\${marker##*/}" "$marker"; fi; done`,
    `mkdir -p ${DATA}`,
  ];
  let copies = 0;
  function copy(target: string, content: Uint8Array | string, executable = false): V1VolumeMount {
    const subPath = `${++copies}`;
    const path = `${COPIES}/${subPath}`;
    steps.push(`base64 -d > ${path} <<'END.'\n${Buffer.from(content).toString('base64')}\nEND.`);
    if (executable) steps.push(`chmod 755 ${path}`);
    return { name: 'copies', subPath, mountPath: target };
  }

  // Not `hostAliases`, which refuses a name with an underscore.
  const names = ['localhost', 'berth', ...hostNamesOf(all.map(({ service }) => service))];
  const hosts = copy('/etc/hosts', `${names.map((name) => `127.0.0.1 ${name}\n`).join('')}::1 localhost\n`);
  hosts.readOnly = true;
  const scratches: string[] = [];

  const containers = all.map(({ service, survey }): V1Container => {
    const name = containerName(service);
    const volumes = volumesOf(service, survey.volumes).map(({ name: volume, target, readOnly }) => {
      // The kubelet would make it as root, and a database refuses a folder that is somebody else's.
      steps.push(
        `if mkdir ${DATA}/${digest(volume)} 2>/dev/null; then chmod 00755 ${DATA}/${digest(volume)}; fi`,
      );
      return { name: 'files', subPath: `services/${digest(volume)}`, mountPath: target, readOnly };
    });
    const scratch = service.tmpfs.map((mountPath) => {
      const subPath = `${scratches.push(mountPath)}`;
      steps.push(`mkdir /tmpfs/${subPath}`);
      return { name: 'tmpfs', subPath, mountPath };
    });
    const gate =
      service.dependsOn.length > 0 ? [{ name: 'gates', subPath: `${name}/open`, mountPath: GATES }] : [];
    if (gate.length > 0) steps.push(`: > ${GATES}/${name}`);
    const files = service.files.map(({ target, content, executable }) => copy(target, content, executable));
    const passwd = survey.passwd && copy('/etc/passwd', withOwnUser(survey.passwd));
    const usual = container(name, settings, {
      image: service.image,
      limits: limitsOfEach(limits, all.length),
    });
    const mounts = [hosts, ...(passwd ? [passwd] : []), ...volumes, ...scratch, ...gate, ...files];
    // An empty entry point leaves only the command.
    const [command, args] =
      service.entrypoint?.length === 0 ? [service.command] : [service.entrypoint, service.command];
    return {
      ...usual,
      securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
      command: command?.map(literal),
      args: args?.map(literal),
      env: Object.entries(service.env).map(([variable, value]) => ({
        name: variable,
        value: literal(value),
      })),
      workingDir: service.workingDir,
      volumeMounts: [...new Map(mounts.map((mount) => [mount.mountPath, mount])).values()],
    };
  });

  const gates = { name: 'gates', mountPath: GATES };
  return {
    containers,
    volumes: [
      { name: 'copies', emptyDir: {} },
      { name: 'gates', emptyDir: {} },
      { name: 'tmpfs', emptyDir: { medium: 'Memory' } },
    ],
    installerMounts: [{ name: 'copies', mountPath: COPIES }, { name: 'tmpfs', mountPath: '/tmpfs' }, gates],
    sandboxMounts: [hosts, gates],
    script: `${steps.join('\n')}\n`,
  };
}

/** Kubernetes would replace `$(NAME)`. */
function literal(text: string): string {
  return text.split('$').join('$$');
}

/** `psql` and others give up on a user without a name. An image adds its own user last, and that name is taken. */
function withOwnUser(passwd: string[]): string {
  const users = passwd.map((line) => line.split(':'));
  const [name, , , , ...rest] = users.at(-1) ?? [];
  const known = users.some(([, , id]) => id === `${USER_ID}`);
  const all = known ? users : [[name, 'x', USER_ID, USER_ID, ...rest], ...users];
  return all.map((fields) => `${fields.join(':')}\n`).join('');
}
