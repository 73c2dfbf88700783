import { z } from 'zod';
import type { Author } from '@/lib/protocol/accounts';
import type { AllowedModes } from '@/lib/protocol/modes';
import { type Mode, mode } from '@/lib/protocol/permissions';
import type { NextMode } from '@/lib/protocol/plans';
import { recordAudit } from '@/server/db/audit';
import type { Database } from '@/server/db/database';
import { type PolicyTopic, readPolicy, savePolicy } from '@/server/db/policies';

const MODES: PolicyTopic<AllowedModes> = {
  topic: 'modes',
  schema: z.object({
    allowed: z.array(mode).default(['sandbox', 'default', 'acceptEdits', 'plan', 'dontAsk']),
  }),
};

/** The nearest mode that lets nothing more run unasked. */
const STRICTER: Record<NextMode, NextMode> = {
  bypassPermissions: 'sandbox',
  sandbox: 'acceptEdits',
  acceptEdits: 'default',
  dontAsk: 'default',
  default: 'default',
};

export function readAllowedModes(database: Database): Mode[] {
  return readPolicy(database, MODES).allowed;
}

export function saveAllowedModes(database: Database, modes: Mode[], person: Author): void {
  const before = readAllowedModes(database);
  const allowed = mode.options.filter((option) => modes.includes(option));
  if (allowed.join() === before.join()) return;
  database.transaction(() => {
    savePolicy(database, MODES, { allowed });
    recordAudit(database, {
      category: 'settings',
      action: 'modes.changed',
      subject: `Allowed modes: ${allowed.join(', ')}`,
      person,
      details: { before, after: allowed },
    });
  });
}

/** The mode itself if it is allowed, and otherwise the nearest stricter one that is. */
export function nearestAllowed(database: Database, wanted: NextMode): NextMode {
  const allowed = readAllowedModes(database);
  let nearest = wanted;
  while (nearest !== 'default' && !allowed.includes(nearest)) nearest = STRICTER[nearest];
  return nearest;
}
