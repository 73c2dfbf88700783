// A cluster accepts a NetworkPolicy whether or not anything enforces it, so Berth tries. It dials only its own pods.
import type { V1LabelSelector } from '@kubernetes/client-node';
import { NODE_PATH } from '@/lib/executor/runtime';
import { scope } from '@/lib/protocol/sandbox';
import { LABEL } from '@/server/sandbox/labels';
import { SandboxError } from '@/server/sandbox/sandbox';
import { APPLY_MANIFESTS } from './cluster';
import { runCommand } from './exec';
import { poll } from './poll';
import { TRIAL_PORT, type TrialPod } from './trial';

/** The manifests let pods with this label reach, and be reached by, the whole namespace on the trial's port. */
export const WITNESS = { 'berth.network-check': 'witness' };

const DIAL_MS = 3000;
/** A network plugin takes a moment to open the way for a new pod. */
const OPENING_SECONDS = 15;
const OPT_OUT = 'To run sandboxes without this protection, set BERTH_KUBERNETES_NETWORK_CHECK=off.';

// Any other error, such as a lack of file handles, says nothing about a policy, and fails the command.
const DIAL = `const end = (verdict) => { require("fs").writeSync(1, verdict); process.exit(); };
require("net").connect({ host: process.argv[1], port: ${TRIAL_PORT}, timeout: ${DIAL_MS} })
  .on("connect", () => end("reached"))
  .on("timeout", () => end("blocked"))
  .on("error", (error) => {
    if (!/^E(CONNREFUSED|CONNRESET|HOSTUNREACH|NETUNREACH|PERM|ACCES)$/.test(error.code)) throw error;
    end("blocked");
  });`;

/** `sandbox` is labelled as a session's pod is, and the other two as witnesses. */
export async function checkNetwork(
  [sandbox, first, second]: [TrialPod, TrialPod, TrialPod],
  signal: AbortSignal,
): Promise<void> {
  async function reaches(from: TrialPod, to: TrialPod): Promise<boolean> {
    if (!to.address) throw new SandboxError(`The pod ${to.pod} has no address.`);
    const verdict = await runCommand(from, [NODE_PATH, '-e', DIAL, to.address], signal);
    if (!/(reached|blocked)$/.test(verdict)) throw new SandboxError('The network check gave no verdict.');
    return verdict.endsWith('reached');
  }

  // A blocked connection proves something only if the same listener answers another caller, before and after.
  async function control(seconds: number): Promise<void> {
    const works = async (): Promise<boolean> =>
      (await Promise.all([reaches(first, second), reaches(sandbox, sandbox)])).every(Boolean);
    if (await poll(seconds, works, signal)) return;
    throw new SandboxError(
      `Berth cannot tell whether sandboxes are cut off from the network, because two of its pods that should reach each other do not. Check the cluster's network plugin, and apply the policy berth-network-check: ${APPLY_MANIFESTS}. ${OPT_OUT}`,
    );
  }

  await refuseExceptions(sandbox);
  await control(OPENING_SECONDS);
  const [gotOut, gotIn] = await Promise.all([reaches(sandbox, second), reaches(first, sandbox)]);
  if (gotOut || gotIn)
    throw new SandboxError(
      `The cluster does not enforce the sandboxes' network policy: ${gotOut ? 'a sandbox reached another pod' : 'another pod reached a sandbox'}. Use a network plugin that enforces policies, such as Calico or Cilium, and apply Berth's: ${APPLY_MANIFESTS}. ${OPT_OUT}`,
    );
  await control(0);
}

/** Policies add up. One that opens the way to some other address would pass a trial between pods. */
async function refuseExceptions({ cluster, labels }: TrialPod): Promise<void> {
  const { networking, namespace } = cluster;
  const { items } = await networking.listNamespacedNetworkPolicy({ namespace });
  const opening = items.find(
    ({ spec }) =>
      (spec?.egress?.length || spec?.ingress?.length) &&
      scope.options.some((name) => selects(spec.podSelector, { ...labels, [LABEL.scope]: name })),
  );
  if (opening)
    throw new SandboxError(
      `The network policy ${opening.metadata?.name} in ${namespace} allows sandboxes traffic that bypasses Berth's proxy. Delete it, or narrow its podSelector. ${OPT_OUT}`,
    );
}

export function selects(selector: V1LabelSelector | undefined, labels: Record<string, string>): boolean {
  const { matchLabels = {}, matchExpressions = [] } = selector ?? {};
  return (
    Object.entries(matchLabels).every(([key, value]) => labels[key] === value) &&
    matchExpressions.every(({ key, operator, values = [] }) => {
      const value = labels[key];
      if (operator === 'Exists' || operator === 'DoesNotExist')
        return (value !== undefined) === (operator === 'Exists');
      return (value !== undefined && values.includes(value)) === (operator === 'In');
    })
  );
}
