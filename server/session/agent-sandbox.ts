import { READS_PROFILE } from '@/lib/executor/shell-settings';
import type { Gate } from '@/server/permissions/gate';
import { orAbort } from '@/server/platform/abort';
import { newId } from '@/server/platform/ids';
import type { Sandbox, WaitingSince } from '@/server/sandbox/sandbox';
import type { AgentSandbox } from '@/server/tools/tool';
import type { SessionNetwork } from './network';
import type { Workspace } from './workspace';

interface Scopes {
  workspace: Workspace;
  readOnly: Sandbox;
  isReadOnly: () => boolean;
  network: SessionNetwork;
  gate: Gate;
  environment: () => Promise<Record<string, string>>;
  waitingSince?: WaitingSince;
}

/** Sends each of an agent's calls to its scope. That is chosen after every wait, since it may change during one. */
export function agentSandbox({
  workspace,
  readOnly,
  isReadOnly,
  network,
  gate,
  environment,
  waitingSince,
}: Scopes): AgentSandbox {
  return {
    async call(operation, input, options) {
      await orAbort(workspace.ready(), options?.signal);
      await workspace.settled(options?.signal);
      return (isReadOnly() ? readOnly : workspace).call(operation, input, options);
    },

    hold() {
      const releases = [workspace, ...(isReadOnly() ? [readOnly] : [])].map((sandbox) =>
        sandbox.hold(waitingSince),
      );
      return () => releases.forEach((release) => release());
    },

    async placeCommand(onWait, signal) {
      await orAbort(workspace.ready(), signal);
      await workspace.settled(signal);
      const env = await orAbort(environment(), signal);
      const place = isReadOnly() ? undefined : await network.placeCommand(gate, onWait, signal);
      if (place && !isReadOnly()) {
        // The proxy's variables win, since there is no other way out.
        return {
          ...place,
          env: { ...env, ...place.env },
          notes: () =>
            isReadOnly()
              ? ['It was stopped because the workspace has become read-only for you.']
              : place.notes(),
        };
      }
      place?.leave();
      return {
        id: newId(),
        executor: readOnly,
        env: { ...env, ...READS_PROFILE },
        notes: () => [],
        leave() {},
      };
    },
  };
}
