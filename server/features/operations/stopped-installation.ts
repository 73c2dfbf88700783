import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { AccessChanges } from '@/server/auth/access-changes';
import { openPasswordLinks } from '@/server/auth/password-links';
import { claimDataFolder } from '@/server/db/data-folder';
import {
  DATABASE_FILE,
  type Database,
  openDatabase,
  peekAtDatabase,
  requireKnownSchema,
} from '@/server/db/database';
import { installationId } from '@/server/db/installation';
import { sandboxIds } from '@/server/db/sessions';
import type { Settings } from '@/server/platform/settings';
import { openSandboxes } from '@/server/sandbox/sandboxes';
import { backUp } from './backup/back-up';
import { passwordLinkFor, type Upkeep } from './upkeep';

/** Does a server's upkeep where none runs. It holds the data folder meanwhile, and migrates nothing. */
export function upkeepWithoutServer(settings: Settings): Upkeep {
  const { dataDir } = settings;

  async function holding<Result>(
    open: () => Database,
    work: (database: Database) => Promise<Result> | Result,
  ): Promise<Result> {
    requireOwnInstallation(dataDir);
    const release = claimDataFolder(dataDir);
    let database: Database | undefined;
    try {
      requireKnownSchema(dataDir);
      database = open();
      return await work(database);
    } finally {
      database?.$client.close();
      release();
    }
  }

  function openCurrent(): Database {
    if (requireKnownSchema(dataDir) === 'current') return openDatabase(dataDir);
    throw new Error(
      'The database is from an earlier version. Start berth serve, which migrates it, and try again.',
    );
  }

  return {
    backUp: (output, signal) =>
      holding(
        () => peekAtDatabase(dataDir),
        async (database) => {
          const sandboxes = await openSandboxes({
            settings: { ...settings, sandbox: { ...settings.sandbox, warm: 0 } },
            installationId: installationId(database),
            visiting: true,
            known: () => sandboxIds(database),
          });
          await backUp({ settings, database, sandboxes }, output, signal).finally(() => sandboxes.close());
        },
      ),
    passwordLink: (email) =>
      holding(openCurrent, (database) =>
        passwordLinkFor(
          database,
          openPasswordLinks(database, settings.publicUrl, new AccessChanges()),
          email,
        ),
      ),
  };
}

function requireOwnInstallation(dataDir: string): void {
  const file = join(dataDir, DATABASE_FILE);
  const remedy = 'Run this as the user that Berth runs as, with the same BERTH_DATA_DIR.';
  if (!existsSync(file))
    throw new Error(`${dataDir} holds no installation that this user can read. ${remedy}`);
  // Root would leave files there that the server cannot change.
  if (statSync(file).uid !== process.getuid?.())
    throw new Error(`${file} belongs to another user. ${remedy}`);
}
