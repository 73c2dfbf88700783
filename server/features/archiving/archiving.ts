// An archived session keeps its log, and has a file on the server in place of its volume.
// While `checkedOut` holds the volume is the truth, and after that the archive, which the next checkout unpacks.
import { z } from 'zod';
import { checkVolume } from '@/lib/executor/checkpoints';
import type { Author } from '@/lib/protocol/accounts';
import { saveArchiveNote } from '@/server/db/archive-notes';
import { findSession, type SessionRow, updateSession } from '@/server/db/sessions';
import type { Core } from '@/server/feature';
import { recordAction, requireAgentsAtRest } from '@/server/features/publishing';
import { readEnvFiles } from '@/server/features/sharing';
import { logger } from '@/server/platform/logger';
import type { Executor, Sandbox } from '@/server/sandbox/sandbox';
import type { Intent } from '@/server/session/intents';
import { publishedTips } from './losses';

export type ArchivingServices = Pick<
  Core,
  'database' | 'intents' | 'projects' | 'sandboxes' | 'sessions' | 'vault'
>;

export const archiveIntent = (services: ArchivingServices): Intent<object> => ({
  kind: 'archiving',
  details: z.object({}),
  async repair(id) {
    const row = findSession(services.database, id);
    if (!row) return undefined;
    if (row.checkedOut) {
      await reopen(services, id);
      return 'Archiving was interrupted, and has been undone. The workspace is as it was.';
    }
    await services.sandboxes.remove(row.sandboxId);
    return 'Archiving was interrupted, and has been finished.';
  },
});

export const restoreIntent = ({ projects, sessions }: ArchivingServices): Intent<object> => ({
  kind: 'restore',
  details: z.object({}),
  async repair(id) {
    await sessions.get(id).workspace.ready();
    await projects.archives.remove(id);
    return 'An interrupted restore was finished.';
  },
});

async function reopen({ database, projects, sessions }: ArchivingServices, id: string): Promise<void> {
  await projects.archives.remove(id);
  if (!findSession(database, id)?.archivedAt) return;
  updateSession(database, id, { archivedAt: null });
  await sessions.reload(id);
}

export function archiveSession(
  services: ArchivingServices,
  { id }: SessionRow,
  person: Author,
): Promise<void> {
  const { database, intents, sandboxes, sessions } = services;
  const intent = archiveIntent(services);
  return sessions.get(id).workspace.claim('being archived', async () => {
    await sessions.get(id).workspace.settled();
    const { row, workspace } = sessions.get(id);
    // An earlier try may have saved the work and failed to remove the volume.
    if (row.archivedAt) return row.checkedOut ? undefined : sandboxes.remove(row.sandboxId);
    // Once the session is deleted this one refuses every call, whereas asking again would make a new one.
    const sandbox = sandboxes.get(row.sandboxId);
    await workspace.ready();
    // The writes that were let in have ended by then, and later ones are refused.
    await workspace.alone(async (holder) => {
      // A volume that was lost is brought back before any call, and must not be saved empty.
      await holder.call(checkVolume, {});
      requireAgentsAtRest(sessions.get(id));
      database.transaction(() => {
        intents.store(intent, id, {});
        updateSession(database, id, { archivedAt: new Date().toISOString() });
      });
    });
    // Jobs that end now must not wake the agent. It is put away without the lock, for which a last call would wait.
    await sessions.get(id).stop();
    await sessions.reload(id);
    // Loaded now, it sees its jobs end, and does not look for them in a new volume later.
    await sessions
      .get(id)
      .workspace.alone(() =>
        intents.carryOut(intent, id, {}, () => saveAndFree(services, row, sandbox, person)),
      );
  });
}

async function saveAndFree(
  services: ArchivingServices,
  row: SessionRow,
  sandbox: Sandbox,
  person: Author,
): Promise<void> {
  const { database, projects, sandboxes } = services;
  const { id, sandboxId, baseCommit, projectId } = row;
  try {
    // Nothing may write while the files are read.
    await sandbox.stop('The session was archived.');
    await noteArchive(services, row, sandbox);
    await projects.archives.save(sandbox, id, {
      folder: projects.mirrorOf(projectId).folder,
      commit: baseCommit,
    });
  } catch (error) {
    await reopen(services, id);
    throw error;
  }
  // It may have been deleted meanwhile.
  if (!findSession(database, id)) return projects.archives.remove(id);
  updateSession(database, id, { checkedOut: false });
  recordAction(services, row, person, {
    action: 'session.archived',
    subject: row.branch,
    told: 'archived the session.',
  });
  await sandboxes.remove(sandboxId);
}

/** Returns at once. Calls wait for the workspace, as they do in a new session. */
export function restoreSession(
  services: ArchivingServices,
  { id }: SessionRow,
  person: Author,
): Promise<void> {
  const { database, intents, sandboxes, sessions } = services;
  const intent = restoreIntent(services);
  return sessions.get(id).workspace.claim('being restored', async () => {
    await sessions.get(id).workspace.settled();
    const { row } = sessions.get(id);
    if (!row.archivedAt) return;
    if (!row.checkedOut) await sandboxes.remove(row.sandboxId);
    database.transaction(() => {
      intents.store(intent, id, {});
      updateSession(database, id, { archivedAt: null });
    });
    await sessions.reload(id);
    recordAction(services, row, person, {
      action: 'session.restored',
      subject: row.branch,
      told: 'restored the session.',
    });
    const { workspace } = sessions.get(id);
    // A failure shows in the session's state, and the archive stays for the next try.
    workspace
      .alone(() => intents.carryOut(intent, id, {}, () => workspace.ready()))
      .catch((error: unknown) =>
        logger.warn({ err: error, session: id }, 'A session could not be restored yet'),
      );
  });
}

/** Keeps what retention and redaction will need to know of a workspace that is being archived. */
async function noteArchive(
  { database, vault, projects }: Pick<Core, 'database' | 'vault' | 'projects'>,
  row: SessionRow,
  workspace: Executor,
): Promise<void> {
  const tips = await publishedTips(projects, row, workspace);
  const envFiles = vault.seal(JSON.stringify(await readEnvFiles(workspace)));
  if (findSession(database, row.id))
    saveArchiveNote(database, { sessionId: row.id, publishedTips: tips, envFiles });
}
