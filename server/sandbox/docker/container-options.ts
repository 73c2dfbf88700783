import { createHash } from 'node:crypto';
import type { ContainerCreateOptions } from 'dockerode';
import { OOM_SCORE_ADJ, RUNTIME_FOLDER, SOCKET_FOLDER } from '@/lib/executor/runtime';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import type { Limits } from '@/lib/protocol/setup';
import { executorEnvironment, USER_ID } from '@/server/sandbox/environment';
import { LABEL } from '@/server/sandbox/labels';
import { BROWSER_MOUNT } from './browser';
import type { EngineInfo } from './engine';
import type { Names } from './names';
import { LAUNCHER } from './runtime';
import { volumeMount } from './volumes';

const MAX_PROCESSES = 2048;

export interface Template {
  info: EngineInfo;
  imageId: string;
  /** The image's own PATH. */
  path: string;
  runtimeVolume: string;
}

export function containerOptions(template: Template, names: Names, limits: Limits): ContainerCreateOptions {
  const { info } = template;
  const memory = limits.memoryMb * 1024 ** 2;
  const options = {
    name: names.container,
    Image: template.imageId,
    // Not with `Ulimits`: given one, Podman drops all that its admin has set.
    Entrypoint: ['/bin/sh', '-c', 'ulimit -c 0; exec "$@"', 'init', LAUNCHER],
    Cmd: [`${RUNTIME_FOLDER}/lib/executor.mjs`],
    Env: Object.entries(executorEnvironment(template.path, names.scope)).map(
      ([name, value]) => `${name}=${value}`,
    ),
    User: `${USER_ID}:${USER_ID}`,
    Hostname: 'berth',
    WorkingDir: WORKSPACE,
    Healthcheck: { Test: ['NONE'] },
    HostConfig: {
      Init: true,
      NetworkMode: 'none',
      // Without a network, nothing else makes the host name resolve.
      ExtraHosts: ['berth:127.0.0.1'],
      ReadonlyRootfs: true,
      CapDrop: ['ALL'],
      SecurityOpt: ['no-new-privileges'],
      // The executor raises only its own, which the init and the relay do not inherit.
      OomScoreAdj: OOM_SCORE_ADJ,
      ...(info.MemoryLimit && { Memory: memory, MemorySwap: memory }),
      ...(info.CpuCfsQuota && { NanoCpus: Math.round(Math.min(limits.cpus, info.NCPU) * 1e9) }),
      ...(info.PidsLimit && { PidsLimit: MAX_PROCESSES }),
      Tmpfs: {
        '/tmp': 'rw,exec,nosuid,nodev,size=1g,mode=1777',
        // By owner: from the second start on, it gets the mode of its mount point.
        [SOCKET_FOLDER]: `rw,nosuid,nodev,size=64k,uid=${USER_ID},gid=${USER_ID}`,
      },
      ShmSize: 256 * 1024 ** 2,
      Mounts: [
        ...names.volumes.map(({ name, target }) => ({
          ...volumeMount(name, target, names.labels),
          ReadOnly: names.scope === 'read-only',
        })),
        { ...volumeMount(template.runtimeVolume, RUNTIME_FOLDER), ReadOnly: true },
        BROWSER_MOUNT,
      ],
      LogConfig: { Type: 'json-file', Config: { 'max-size': '1m' } },
    },
  };
  const version = createHash('sha256').update(JSON.stringify(options)).digest('hex').slice(0, 16);
  return { ...options, Labels: { ...names.labels, [LABEL.scope]: names.scope, [LABEL.version]: version } };
}

export function missingLimits(info: EngineInfo): string[] {
  const limits = { memory: info.MemoryLimit, CPU: info.CpuCfsQuota, processes: info.PidsLimit };
  return Object.entries(limits)
    .filter(([, enforced]) => !enforced)
    .map(([name]) => `No limit on ${name}: this Docker engine cannot enforce one.`);
}
