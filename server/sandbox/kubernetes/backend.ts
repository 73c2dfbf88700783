import type { V1Pod } from '@kubernetes/client-node';
import { scope as scopes } from '@/lib/protocol/sandbox';
import type { Settings } from '@/server/platform/settings';
import type { Backend } from '@/server/sandbox/backend';
import { LABEL } from '@/server/sandbox/labels';
import { PROBE, type Program, programsIn } from '@/server/sandbox/programs';
import { SandboxError } from '@/server/sandbox/sandbox';
import { openChannel } from './channel';
import { deleteClaim, withClaim } from './claims';
import { type Cluster, explained, openCluster } from './cluster';
import { runCommand, shell } from './exec';
import { namesOf, SANDBOX_ID } from './names';
import { checkNetwork, WITNESS } from './network-check';
import { deletePod, removePod, runningPod } from './pods';
import { runtimeVersion } from './runtime';
import { PodServiceHost } from './services';
import { isAbandoned, withTrialPods } from './trial';

const NO_PROCESS_LIMIT = "No limit on processes, unless the nodes' kubelets set podPidsLimit.";
const NO_NETWORK_CHECK =
  'No check of the network policy: if the cluster does not enforce it, sandboxes reach whatever a pod can.';

export function kubernetesBackend({ sandbox }: Pick<Settings, 'sandbox'>, installationId: string): Backend {
  const { kubernetes: settings } = sandbox;
  let opened: Cluster | undefined;
  let programs: readonly Program[] | undefined;

  // Stopping and removing must work even while the back end is not ready.
  async function onCluster<T>(work: (cluster: Cluster) => Promise<T>): Promise<T> {
    const cluster = (opened ??= await openCluster(settings));
    return work(cluster).catch((error: unknown) => {
      // The kubeconfig may be mended by the next try.
      opened = undefined;
      throw explained(cluster, error);
    });
  }

  function defaultImage(): string {
    if (sandbox.image) return sandbox.image;
    throw new SandboxError(
      'A cluster cannot build the sandbox image. Build docker/sandbox, push it to a registry that the cluster reaches, and set BERTH_IMAGE to its name.',
    );
  }

  async function listPods({ core, namespace }: Cluster): Promise<V1Pod[]> {
    const labelSelector = `${LABEL.installation}=${installationId}`;
    return (await core.listNamespacedPod({ namespace, labelSelector })).items;
  }

  const services = new PodServiceHost(onCluster, installationId);

  return {
    name: 'kubernetes',
    services,
    lacks: settings.checksNetwork ? [NO_PROCESS_LIMIT] : [NO_NETWORK_CHECK, NO_PROCESS_LIMIT],

    defaultImage: sandbox.image,

    get programs() {
      return programs;
    },

    prepare: (preparation) =>
      onCluster(async (cluster) => {
        const { report, signal } = preparation;
        const image = defaultImage();
        for (const pod of await listPods(cluster))
          if (pod.metadata?.name && isAbandoned(cluster, pod)) await deletePod(cluster, pod.metadata.name);

        report(`Trying ${image} on ${cluster.address}`);
        await withTrialPods({ cluster, installationId, image, preparation }, async (start) => {
          const [pod, witnesses] = await Promise.all([
            start(),
            settings.checksNetwork && Promise.all([start(WITNESS), start(WITNESS)]),
          ]);
          if (witnesses) {
            report('Checking that the network policy is enforced');
            await checkNetwork([pod, ...witnesses], signal);
          }
          programs = programsIn(await runCommand(pod, shell(PROBE), signal));
        });
      }),

    prepareImage: (source, { fresh, log, signal, registries }) =>
      onCluster(async (cluster) => {
        if (!('name' in source))
          throw new SandboxError(
            'A cluster cannot build a Dockerfile. Build and push the image, and give its name instead.',
          );
        const preparation = { report: (step: string) => log(`${step}\n`), signal };
        const trial = { cluster, installationId, image: source.name, pull: fresh, registries, preparation };
        await withTrialPods(trial, (start) => start());
        return source.name;
      }),

    start: (id, scope, spec, preparation) =>
      onCluster(async (cluster) => {
        const names = namesOf(installationId, id, scope);
        const { image = defaultImage(), limits, registries } = spec;
        const parts = scope === 'writable' ? await services.partsOf(cluster, spec, preparation) : undefined;
        const plan = {
          names,
          image,
          limits,
          registries,
          services: parts,
          runtimeVersion: await runtimeVersion(),
        };
        const pod = await withClaim(cluster, names, () => runningPod(cluster, plan, preparation));
        return openChannel(cluster, names.pod, pod.metadata?.uid);
      }),

    stop: (id, scope) => onCluster((cluster) => removePod(cluster, namesOf(installationId, id, scope).pod)),

    remove: (id, { keepFiles }) =>
      onCluster(async (cluster) => {
        // The cluster itself keeps a deleted claim until its pods have ended.
        for (const scope of scopes.options) await deletePod(cluster, namesOf(installationId, id, scope).pod);
        if (!keepFiles) await deleteClaim(cluster, namesOf(installationId, id));
      }),

    list: () =>
      onCluster(async (cluster) =>
        (await listPods(cluster)).flatMap(({ metadata }) => {
          const id = metadata?.annotations?.[SANDBOX_ID];
          const scope = metadata?.labels?.[LABEL.scope] === 'read-only' ? 'read-only' : 'writable';
          // A pod that has ended counts too, so that it is removed as idle.
          return id && !metadata?.deletionTimestamp ? [{ id, scope, running: true }] : [];
        }),
      ),
  };
}
