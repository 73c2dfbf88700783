import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import type { KubeConfig } from '@kubernetes/client-node';
import { messageOf } from '@/lib/protocol/errors';
import { SandboxError } from '@/server/sandbox/sandbox';

const REMEDY = 'Set KUBECONFIG to a file that docker/kubernetes/kubeconfig.sh has written.';

/**
 * Looks where kubectl looks. The client's own search is not used: it ignores `.env`, and where it finds nothing it
 * tries whatever listens on localhost:8080.
 */
export function loadKubeconfig(Config: typeof KubeConfig, setting: string | undefined): KubeConfig {
  const config = new Config();
  const wanted = setting?.split(delimiter).filter(Boolean) ?? [join(homedir(), '.kube', 'config')];
  const paths = wanted.filter((path) => existsSync(path));
  if (paths.length === 0) {
    if (setting !== undefined || !process.env.KUBERNETES_SERVICE_HOST)
      throw new SandboxError(`There is no kubeconfig at ${wanted.join(' or ')}. ${REMEDY}`);
    config.loadFromCluster();
    return config;
  }

  const files = paths.map((path) => read(new Config(), path));
  // The first file that has a name wins.
  config.loadFromOptions({
    clusters: files.flatMap(({ clusters }) => clusters),
    users: files.flatMap(({ users }) => users),
    contexts: files.flatMap(({ contexts }) => contexts),
    currentContext: files.find(({ currentContext }) => currentContext)?.currentContext,
  });
  const fault = faultOf(config);
  if (fault) throw new SandboxError(`The kubeconfig ${paths.join(delimiter)} ${fault}. ${REMEDY}`);
  return config;
}

function read(config: KubeConfig, path: string): KubeConfig {
  try {
    config.loadFromFile(path);
    return config;
  } catch (error) {
    // The parser's further lines quote the file, which holds credentials.
    const cause = error instanceof TypeError ? 'it is empty or malformed' : messageOf(error).split('\n')[0];
    throw new SandboxError(`${path} cannot be read as a kubeconfig: ${cause}. ${REMEDY}`);
  }
}

function faultOf(config: KubeConfig): string | undefined {
  if (!config.currentContext) return 'has no current-context';
  const context = `its current-context, ${JSON.stringify(config.currentContext)}`;
  const cluster = config.getCurrentCluster();
  const user = config.getCurrentUser();
  if (!cluster) return `has no cluster for ${context}`;
  if (!user) return `has no user for ${context}`;
  if (!/^https?:\/\//.test(cluster.server) || !URL.canParse(cluster.server))
    return 'has a server that is not a URL such as https://cluster.example:6443';
  const missing = [cluster.caFile, user.certFile, user.keyFile].find((file) => file && !existsSync(file));
  return missing && `names ${missing}, which does not exist`;
}
