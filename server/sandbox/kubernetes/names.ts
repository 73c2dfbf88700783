import { createHash } from 'node:crypto';
import type { Scope } from '@/lib/protocol/sandbox';
import { LABEL } from '@/server/sandbox/labels';

/** An annotation, since not every id fits in a label. Trial pods have none. */
export const SANDBOX_ID = 'berth.sandbox-id';

export interface Names {
  pod: string;
  claim: string;
  scope: Scope;
  /** What both scopes' pods and the claim carry. */
  labels: Record<string, string>;
  annotations: Record<string, string>;
}

export function namesOf(installationId: string, id: string, scope: Scope = 'writable'): Names {
  const fitting = /^[a-z\d]([a-z\d-]{0,38}[a-z\d])?$/.test(id) ? id : digest(id);
  const stem = `berth-${installationId}-${fitting}`;
  return {
    // No id has a dot, so this name is no other sandbox's.
    pod: scope === 'writable' ? stem : `${stem}.${scope}`,
    claim: stem,
    scope,
    labels: { [LABEL.installation]: installationId, [LABEL.sandbox]: fitting },
    annotations: { [SANDBOX_ID]: id },
  };
}

export function digest(content: string): string {
  return createHash('sha256').update(content).digest('hex').slice(0, 32);
}
