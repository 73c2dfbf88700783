import { and, eq, type SQL } from 'drizzle-orm';
import type { Core } from '@/server/feature';
import { newId } from '@/server/platform/ids';
import { placeOf } from '@/server/sandbox/image-name';
import type { RegistryAccess } from '@/server/sandbox/image-source';
import { opened } from '@/server/secrets/stored-secrets';
import { privateImages, registryLogins } from './tables';

/** It reads the database at each call, so it may be kept. */
export function registryAccess(
  { database, vault }: Pick<Core, 'database' | 'vault'>,
  projectId: string,
): RegistryAccess {
  const exists = (where?: SQL): boolean =>
    database.select().from(privateImages).where(where).get() !== undefined;
  function add(image: string, imageId?: string): string {
    const id = newId();
    database
      .insert(privateImages)
      .values({ id, repository: placeOf(image).repository, projectId, imageId })
      .run();
    return id;
  }
  return {
    projectId,
    loginFor(image) {
      const { registry } = placeOf(image);
      const named = and(eq(registryLogins.projectId, projectId), eq(registryLogins.registry, registry));
      const row = database.select().from(registryLogins).where(named).get();
      const password = opened(vault, row?.sealedPassword);
      return row && password ? { registry, username: row.username, password } : undefined;
    },
    isPrivate: (image) => exists(eq(privateImages.repository, placeOf(image).repository)),
    markPrivate(image) {
      const id = add(image);
      return () => void database.delete(privateImages).where(eq(privateImages.id, id)).run();
    },
    hasPulled: (id) => exists(and(eq(privateImages.projectId, projectId), eq(privateImages.imageId, id))),
    notePulled: (image, id) => void add(image, id),
  };
}
