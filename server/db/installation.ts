import { newId } from '@/server/platform/ids';
import type { Database } from './database';
import { installation } from './schema/installation';

/** Made on first use. It tells this installation's containers and cookies from another's on the same machine. */
export function installationId(database: Database): string {
  const row =
    database.select().from(installation).get() ??
    database.insert(installation).values({ id: newId() }).returning().get();
  return row.id;
}

/** Parts a restored copy from the original, which may still run on the same engine. */
export function renewInstallationId(database: Database): void {
  database.update(installation).set({ id: newId() }).run();
}
