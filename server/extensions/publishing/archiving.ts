// An archived session keeps its log, and has a file on the server in place of its volume.
import type { Author } from '@/lib/protocol/accounts';
import type { Database } from '@/server/db/database';
import { findSession, type SessionRow, updateSession } from '@/server/db/sessions';
import { noteArchive } from '@/server/extensions/deletion/archive-note';
import { Refusal } from '@/server/platform/refusal';
import type { Vault } from '@/server/platform/vault';
import type { Projects } from '@/server/projects/projects';
import type { Sandboxes } from '@/server/sandbox/sandbox';
import type { Sessions } from '@/server/session/sessions';
import { recordDeed } from './record';

export interface ArchivingServices {
  database: Database;
  projects: Projects;
  sandboxes: Sandboxes;
  sessions: Sessions;
  vault: Vault;
}

/**
 * A crash between any two steps loses nothing: while `checkedOut` holds the volume is the truth, and after
 * that the archive, which the next checkout unpacks.
 */
export async function archiveSession(
  services: ArchivingServices,
  row: SessionRow,
  person: Author,
): Promise<void> {
  const { database, projects, sandboxes, sessions } = services;
  const { id, sandboxId, baseCommit, projectId } = row;
  // An earlier try may have saved the work and failed to remove the volume.
  if (row.archivedAt && !row.checkedOut) return sandboxes.remove(sandboxId);
  if (row.archivedAt) return;
  await sessions.get(id).workspace.ready();
  await sessions.get(id).workspace.settled();
  const session = sessions.get(id);
  if (['running', 'waiting'].includes(session.row.status)) {
    throw new Refusal(409, 'agent_working', 'The agent is in a turn. Wait for it, or stop it.');
  }
  updateSession(database, id, { archivedAt: new Date().toISOString() });
  try {
    // Jobs that end now must not wake the agent, and nothing may write while the files are read.
    await session.stop();
    await sessions.reload(id);
    // Loaded now, it sees its jobs end, and does not look for them in a new volume later.
    sessions.get(id);
    await sandboxes.get(sandboxId).stop('The session was archived.');
    await noteArchive(services, row, sandboxes.get(sandboxId));
    await projects.archives.save(sandboxes.get(sandboxId), id, {
      folder: projects.mirrorOf(projectId).folder,
      commit: baseCommit,
    });
  } catch (error) {
    updateSession(database, id, { archivedAt: null });
    await sessions.reload(id);
    throw error;
  }
  // It may have been deleted meanwhile.
  if (!findSession(database, id)) return projects.archives.remove(id);
  updateSession(database, id, { checkedOut: false });
  recordDeed(services, row, person, {
    action: 'session.archived',
    subject: row.branch,
    told: 'archived the session.',
  });
  await sandboxes.remove(sandboxId);
}

/** Returns at once. Calls wait for the workspace, as they do in a new session. */
export async function restoreSession(
  services: ArchivingServices,
  row: SessionRow,
  person: Author,
): Promise<void> {
  const { database, sandboxes, sessions } = services;
  const { id } = row;
  if (!row.archivedAt) return;
  if (!row.checkedOut) await sandboxes.remove(row.sandboxId);
  updateSession(database, id, { archivedAt: null });
  await sessions.reload(id);
  recordDeed(services, row, person, {
    action: 'session.restored',
    subject: row.branch,
    told: 'restored the session.',
  });
  // A failure shows in the session's state, and the archive stays for the next try.
  sessions
    .get(id)
    .workspace.ready()
    .catch(() => undefined);
}
