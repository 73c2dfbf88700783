import { saveArchiveNote } from '@/server/db/archive-notes';
import type { Database } from '@/server/db/database';
import { findSession, type SessionRow } from '@/server/db/sessions';
import { readEnvFiles } from '@/server/features/sharing';
import type { Vault } from '@/server/platform/vault';
import type { Projects } from '@/server/projects/projects';
import type { Executor } from '@/server/sandbox/sandbox';
import { publishedTips } from './losses';

/** Keeps what retention and redaction will need to know of a workspace that is being archived. */
export async function noteArchive(
  { database, vault, projects }: { database: Database; vault: Vault; projects: Projects },
  row: SessionRow,
  workspace: Executor,
): Promise<void> {
  const tips = await publishedTips(projects, row, workspace);
  const envFiles = vault.seal(JSON.stringify(await readEnvFiles(workspace)));
  if (findSession(database, row.id))
    saveArchiveNote(database, { sessionId: row.id, publishedTips: tips, envFiles });
}
