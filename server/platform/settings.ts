import { isIPv6 } from 'node:net';
import { join } from 'node:path';
import envPaths from 'env-paths';
import { readEnvFile, type Variables } from './env-file';
import { type ModelSettings, modelSettingsFrom } from './model-settings';
import * as formats from './setting-formats';

export interface Settings {
  host: string;
  port: number;
  /** An origin, without a trailing slash. */
  publicUrl: string;
  /** Each preview is a subdomain of it. */
  previewDomain: string;
  /** How many reverse proxies stand in front of Berth, each appending to `X-Forwarded-For`. */
  proxyHops: number;
  dataDir: string;
  adminToken?: string;
  metricsToken?: string;
  retentionDays?: number;
  checkpointMb: number;
  teammateIdleSeconds: number;
  workspaceMb: number;
  drainSeconds: number;
  pollSeconds: number;
  sandbox: {
    backend: 'auto' | 'docker' | 'bubblewrap' | 'kubernetes';
    dockerHost?: string;
    image?: string;
    baseImage?: string;
    aptMirror?: string;
    max?: number;
    warm?: number;
    idleSeconds: number;
    kubernetes: KubernetesSettings;
  };
  model: ModelSettings;
  network: { httpsProxy?: string; noProxy?: string; extraCaFile?: string };
}

export interface KubernetesSettings {
  kubeconfig?: string;
  namespace: string;
  storageClass?: string;
  runtimeClass?: string;
  volumeGb: number;
  requestMb: number;
  requestMillicpus: number;
  startSeconds: number;
  checksNetwork: boolean;
}

/** The longest delay that a Node timer keeps; a longer one fires at once. */
const MAX_TIMER_SECONDS = 2_147_483;

/** Reads the environment over the `.env` file in `cwd`. The error names every value that is unusable. */
export function readSettings(env: Variables, cwd: string): Settings {
  const envFile = join(cwd, '.env');
  const sources = [
    { place: 'the environment', variables: env },
    { place: envFile, variables: readEnvFile(envFile) },
  ];
  const problems: string[] = [];

  const settings = settingsFrom(cwd, (names, format) => {
    for (const { place, variables } of sources) {
      for (const name of [names].flat()) {
        const text = variables[name]?.trim();
        if (!text) continue;
        const value = format.parse(text);
        if (value === undefined) {
          // An "=" suggests that the next assignment, perhaps a key, ran into this one.
          const found = format.secret || /[=@]/.test(text) ? '' : `, not ${JSON.stringify(text)}`;
          problems.push(`${name} in ${place} must be ${format.expected}${found}.`);
        }
        return value;
      }
    }
    return undefined;
  });

  if (problems.length > 0) throw new Error(problems.join('\n'));
  return settings;
}

function settingsFrom(cwd: string, read: formats.Read): Settings {
  const host = read('HOST', formats.host) ?? '127.0.0.1';
  const port = read('PORT', formats.wholeNumber(1, 65_535)) ?? 3000;
  const checkpointMb = read('BERTH_CHECKPOINT_MB', formats.wholeNumber(1, 1_000_000)) ?? 1024;
  const workspaceMb = read('BERTH_WORKSPACE_MB', formats.wholeNumber(1, 100_000_000)) ?? 20_480;
  return {
    host,
    port,
    publicUrl: read('BERTH_PUBLIC_URL', formats.origin) ?? localUrl(host, port),
    previewDomain: read('BERTH_PREVIEW_DOMAIN', formats.domain) ?? 'localhost',
    proxyHops: read('BERTH_PROXY_HOPS', formats.wholeNumber(0, 10)) ?? 0,
    dataDir: read('BERTH_DATA_DIR', formats.folderIn(cwd)) ?? envPaths('berth', { suffix: '' }).data,
    adminToken: read('BERTH_ADMIN_TOKEN', formats.token),
    metricsToken: read('BERTH_METRICS_TOKEN', formats.token),
    retentionDays: read('BERTH_RETENTION_DAYS', formats.wholeNumber(1, 36_500)),
    checkpointMb,
    teammateIdleSeconds:
      read('BERTH_TEAMMATE_IDLE_SECONDS', formats.wholeNumber(1, MAX_TIMER_SECONDS)) ?? 1800,
    workspaceMb,
    drainSeconds: read('BERTH_DRAIN_SECONDS', formats.wholeNumber(0, 3600)) ?? 8,
    pollSeconds: read('BERTH_POLL_SECONDS', formats.wholeNumber(1, 3600)) ?? 60,
    sandbox: {
      backend: read('BERTH_SANDBOX', formats.oneOf('auto', 'docker', 'bubblewrap', 'kubernetes')) ?? 'auto',
      dockerHost: read('DOCKER_HOST', formats.dockerHost),
      image: read('BERTH_IMAGE', formats.imageName),
      baseImage: read('BERTH_BASE_IMAGE', formats.imageName),
      aptMirror: read('BERTH_APT_MIRROR', formats.url),
      max: read('BERTH_MAX_SANDBOXES', formats.wholeNumber(1, 100_000)),
      warm: read('BERTH_WARM_SANDBOXES', formats.wholeNumber(0, 100)),
      idleSeconds: read('BERTH_SANDBOX_IDLE_SECONDS', formats.wholeNumber(1, MAX_TIMER_SECONDS)) ?? 900,
      kubernetes: kubernetesSettingsFrom(cwd, read, workspaceMb + checkpointMb),
    },
    model: modelSettingsFrom(read),
    network: {
      httpsProxy: read(['HTTPS_PROXY', 'https_proxy'], formats.proxyUrl),
      noProxy: read(['NO_PROXY', 'no_proxy'], formats.anyText),
      extraCaFile: read('NODE_EXTRA_CA_CERTS', formats.fileIn(cwd)),
    },
  };
}

function kubernetesSettingsFrom(cwd: string, read: formats.Read, quotasMb: number): KubernetesSettings {
  const amount = formats.wholeNumber(1, 1_000_000);
  return {
    kubeconfig: read('KUBECONFIG', formats.pathsIn(cwd)),
    namespace: read('BERTH_KUBERNETES_NAMESPACE', formats.kubernetesName) ?? 'berth-sandboxes',
    storageClass: read('BERTH_KUBERNETES_STORAGE_CLASS', formats.kubernetesName),
    runtimeClass: read('BERTH_KUBERNETES_RUNTIME_CLASS', formats.kubernetesName),
    // With room to spare, so that the quota stops a session before its disk is full.
    volumeGb: read('BERTH_KUBERNETES_VOLUME_GB', amount) ?? Math.ceil((quotasMb * 1.1) / 1024),
    requestMb: read('BERTH_KUBERNETES_REQUEST_MB', amount) ?? 256,
    requestMillicpus: read('BERTH_KUBERNETES_REQUEST_MILLICPUS', amount) ?? 100,
    startSeconds: read('BERTH_KUBERNETES_START_SECONDS', formats.wholeNumber(1, 3600)) ?? 300,
    checksNetwork: read('BERTH_KUBERNETES_NETWORK_CHECK', formats.oneOf('on', 'off')) !== 'off',
  };
}

/** Where this machine reaches a server that listens on `host`. */
export function localUrl(host: string, port: number): string {
  // "Every address" is not somewhere a browser can go.
  const name = host === '0.0.0.0' || host === '::' ? '127.0.0.1' : host;
  return new URL(`http://${isIPv6(name) ? `[${name}]` : name}:${port}`).origin;
}
