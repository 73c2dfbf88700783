import type { CoreV1Api, Exec, NetworkingV1Api, RequestContext } from '@kubernetes/client-node';
import { z } from 'zod';
import { messageOf } from '@/lib/protocol/errors';
import type { KubernetesSettings } from '@/server/platform/settings';
import { SandboxError } from '@/server/sandbox/sandbox';
import { loadKubeconfig } from './kubeconfig';

export const ANSWER_MS = 30_000;
export const MISSING = 404;
export const CONFLICT = 409;
export const APPLY_MANIFESTS = 'kubectl apply -k docker/kubernetes';

export interface Cluster {
  address: string;
  namespace: string;
  settings: KubernetesSettings;
  core: CoreV1Api;
  networking: NetworkingV1Api;
  exec: Exec;
}

/** Sends no request yet. */
export async function openCluster(settings: KubernetesSettings): Promise<Cluster> {
  // It takes 67 MB, which servers on other back ends are spared.
  const client = await import('@kubernetes/client-node');
  const config = loadKubeconfig(client.KubeConfig, settings.kubeconfig);
  const server = config.getCurrentCluster()?.server ?? '';
  const withDeadline = async (request: RequestContext): Promise<RequestContext> => {
    request.setSignal(AbortSignal.timeout(ANSWER_MS));
    return request;
  };
  const options = client.createConfiguration({
    baseServer: new client.ServerConfiguration(server, {}),
    authMethods: { default: config },
    promiseMiddleware: [{ pre: withDeadline, post: async (response) => response }],
  });
  return {
    address: new URL(server).origin,
    namespace: settings.namespace,
    settings,
    core: new client.CoreV1Api(options),
    networking: new client.NetworkingV1Api(options),
    exec: new client.Exec(config),
  };
}

const refusal = z.object({ code: z.number(), body: z.unknown() });
const status = z.object({ kind: z.literal('Status'), message: z.string() });

/** Gives nothing where the cluster answers with that status. */
export function unless<T>(code: number, request: Promise<T>): Promise<T | undefined> {
  return request.catch((error: unknown) => {
    if (refusal.safeParse(error).data?.code === code) return undefined;
    throw error;
  });
}

/** The client's errors are dumps of a response. This one names the cause and the remedy. */
export function explained({ address }: Cluster, error: unknown): SandboxError {
  if (error instanceof SandboxError) return error;
  const refused = refusal.safeParse(error).data;
  if (!refused) {
    const cause =
      error instanceof Error && error.name === 'AbortError'
        ? `no answer in ${ANSWER_MS / 1000} seconds`
        : messageOf(error).replace(/^request to \S+ failed, reason: /, '');
    return new SandboxError(
      `The cluster at ${address} cannot be reached (${cause}). Check the server, its certificate authority and the user in the kubeconfig.`,
    );
  }
  if (refused.code === 401)
    return new SandboxError(
      `The cluster at ${address} does not accept the kubeconfig's credentials. Write new ones with docker/kubernetes/kubeconfig.sh.`,
    );
  const message = messageIn(refused.body);
  return new SandboxError(
    message === undefined
      ? `${address} answered with status ${refused.code}, and not as a Kubernetes API does. Check the server in the kubeconfig.`
      : `The cluster refused: ${message.replace(/\.$/, '')}. ${remedyFor(message)}`,
  );
}

function messageIn(body: unknown): string | undefined {
  try {
    return status.parse(typeof body === 'string' ? JSON.parse(body) : body).message;
  } catch {
    return undefined;
  }
}

function remedyFor(message: string): string {
  if (/cannot \w+ resource|namespaces ".*" not found/.test(message))
    return `Check BERTH_KUBERNETES_NAMESPACE, and give Berth its namespace and role: ${APPLY_MANIFESTS}`;
  if (message.includes('RuntimeClass')) return 'Check BERTH_KUBERNETES_RUNTIME_CLASS.';
  if (message.includes('quota')) return "Raise the namespace's quota, or delete sessions that are done.";
  return '';
}
