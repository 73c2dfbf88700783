import { HOME } from '@/lib/executor/operation';
import { type Scope, WORKSPACE } from '@/lib/protocol/sandbox';
import { LABEL } from '@/server/sandbox/labels';

export interface Names {
  container: string;
  scope: Scope;
  /** Two, because older engines cannot mount one volume's subfolders at different paths. */
  volumes: { name: string; target: string }[];
  labels: Record<string, string>;
}

export function namesOf(installationId: string, id: string, scope: Scope = 'writable'): Names {
  const stem = `berth-${installationId}-${id}`;
  return {
    // No id has a dot, so this name is no other sandbox's.
    container: scope === 'writable' ? stem : `${stem}.${scope}`,
    scope,
    volumes: [
      { name: `${stem}-workspace`, target: WORKSPACE },
      { name: `${stem}-home`, target: HOME },
    ],
    labels: { [LABEL.installation]: installationId, [LABEL.sandbox]: id },
  };
}
