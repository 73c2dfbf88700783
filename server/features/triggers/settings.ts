import type { User } from '@/lib/protocol/accounts';
import type { TriggerOptions } from '@/lib/protocol/triggers';
import { recordAudit } from '@/server/db/audit';
import type { Database } from '@/server/db/database';
import type { Core } from '@/server/feature';
import { type Forge, type ForgeClient, forgeClient, forgeOf, requireForge } from '@/server/features/forge';
import { Refusal } from '@/server/platform/refusal';
import {
  addDeliveries,
  allSettings,
  findDelivery,
  deleteSettings,
  findSettings,
  type NewDelivery,
  openDeliveries,
  saveSettings,
  updateDelivery,
} from './queries';
import { readDeliveries, sameName } from './reading';

/** How far the forge's clock may be from this server's. */
const SKEW_MS = 5 * 60_000;

/** A time that the forge cannot have reached by this one. */
export const safelyBefore = (time: string): string => new Date(Date.parse(time) - SKEW_MS).toISOString();

export const sessionsUrl = ({ settings }: Pick<Core, 'settings'>): string =>
  `${settings.publicUrl}/sessions/`;

export async function clientOf(core: Core, projectId: string): Promise<ForgeClient> {
  const forge = await requireForge(core, projectId);
  if (forge.token) return forgeClient(core, projectId, forge);
  throw new Refusal(
    409,
    'no_forge_token',
    "Triggers need the project's token for its forge. Give one under Settings.",
  );
}

/** The clocks cannot tell what came just before, so that is read, and stored as old. */
export async function changeTriggers(
  core: Core,
  projectId: string,
  options: TriggerOptions,
  person: User,
): Promise<void> {
  const { database } = core;
  const client = await clientOf(core, projectId);
  const stored = findSettings(database, projectId);
  const polledAt = stored?.polledAt ?? new Date().toISOString();
  const since = safelyBefore(polledAt);
  const ifNew = (name: keyof TriggerOptions): string =>
    options[name] === stored?.[name] ? '' : options[name];
  const wanted = {
    projectId,
    apiUrl: client.forge.apiUrl,
    since,
    label: ifNew('label'),
    mention: ifNew('mention'),
    sessionsUrl: sessionsUrl(core),
  };

  const old: NewDelivery[] = [];
  for (const issue of await client.changedSince(since))
    old.push(...(await readDeliveries(client, issue, wanted)));
  requireUnused(core, projectId, client.forge, options);
  database.transaction(() => {
    addDeliveries(
      database,
      old.map((row) => ({ ...row, status: 'old', text: null })),
    );
    saveSettings(database, { projectId, ...options, since, polledAt });
    audit(database, 'triggers.changed', projectId, person, options);
  });
}

/** Two projects on one repository would each start a session. */
function requireUnused(
  core: Core,
  projectId: string,
  { apiUrl, repository }: Forge,
  options: TriggerOptions,
): void {
  for (const other of allSettings(core.database)) {
    const forge = other.projectId === projectId ? undefined : forgeOf(core, other.projectId);
    if (forge?.apiUrl !== apiUrl || !sameName(forge.repository, repository)) continue;
    for (const name of ['label', 'mention'] as const) {
      if (options[name] && sameName(options[name], other[name]))
        throw new Refusal(
          409,
          'trigger_taken',
          `Another project on ${repository} has the ${name} ${options[name]}. Choose another.`,
        );
    }
  }
}

export function turnTriggersOff(database: Database, projectId: string, person: User): void {
  if (!findSettings(database, projectId)) return;
  database.transaction(() => {
    deleteSettings(database, projectId);
    for (const id of openDeliveries(database, projectId)) {
      const ending = findDelivery(database, id)?.status === 'received' && {
        status: 'refused' as const,
        detail: 'Triggers were turned off.',
      };
      updateDelivery(database, id, { ...ending, text: null, answer: null });
    }
    audit(database, 'triggers.removed', projectId, person);
  });
}

function audit(
  database: Database,
  action: string,
  projectId: string,
  person: User,
  details?: TriggerOptions,
): void {
  recordAudit(database, {
    category: 'settings',
    action,
    subject: 'Labels and mentions',
    person,
    projectId,
    details,
  });
}
