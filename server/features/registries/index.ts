import { and, eq } from 'drizzle-orm';
import type { Author } from '@/lib/protocol/accounts';
import { type RegistryLoginDraft, registryLoginDraft, registryLoginList } from '@/lib/protocol/registries';
import { cutLine } from '@/lib/text/cut';
import { recordAudit } from '@/server/db/audit';
import type { Core, Feature } from '@/server/feature';
import { defineRoute } from '@/server/http/route';
import { notFound, Refusal } from '@/server/platform/refusal';
import { registryNamed } from '@/server/sandbox/image-name';
import { opened } from '@/server/secrets/stored-secrets';
import { privateImages, registryLogins } from './tables';

export { registryAccess } from './access';

const MAX_LOGINS = 20;

/** Projects' logins for private image registries. They go to the engine or the cluster, and never into a sandbox. */
export function registriesFeature({ database, vault, sandboxes }: Core): Feature {
  const rowsOf = (projectId: string): (typeof registryLogins.$inferSelect)[] =>
    database
      .select()
      .from(registryLogins)
      .where(eq(registryLogins.projectId, projectId))
      .orderBy(registryLogins.registry)
      .all();

  /** Without a `draft`, it removes the login. */
  function change(projectId: string, written: string, person: Author, draft?: RegistryLoginDraft): void {
    const registry = registryNamed(written);
    if (!registry)
      throw new Refusal(
        400,
        'invalid_registry',
        `${JSON.stringify(cutLine(written, 100))} is not a registry such as ghcr.io, docker.io or registry.example:5000.`,
      );
    database.transaction(() => {
      const named = and(eq(registryLogins.projectId, projectId), eq(registryLogins.registry, registry));
      const { changes } = database.delete(registryLogins).where(named).run();
      if (draft) {
        if (rowsOf(projectId).length >= MAX_LOGINS)
          throw new Refusal(
            400,
            'too_many_logins',
            `A project can have ${MAX_LOGINS} registry logins at most.`,
          );
        const login = { username: draft.username, sealedPassword: vault.seal(draft.password) };
        database
          .insert(registryLogins)
          .values({ projectId, registry, ...login, savedAt: new Date().toISOString() })
          .run();
      } else if (changes === 0) throw notFound('registry login');
      // The registry is asked anew whether the project may have its images.
      database
        .update(privateImages)
        .set({ imageId: null })
        .where(eq(privateImages.projectId, projectId))
        .run();
      const entry = { action: draft ? 'registry-login.set' : 'registry-login.removed', subject: registry };
      recordAudit(database, {
        category: 'settings',
        ...entry,
        details: draft && { username: draft.username },
        person,
        projectId,
      });
    });
    sandboxes.images?.abandon(projectId);
  }

  return {
    secrets: (projectId) =>
      rowsOf(projectId).map(({ registry, sealedPassword }) => ({
        kind: `the password for the registry ${registry}`,
        value: opened(vault, sealedPassword),
      })),
    routes: [
      defineRoute('get', '/projects/{id}/registries', {
        summary: "List a project's logins for image registries, without their passwords",
        access: 'project:view',
        response: registryLoginList,
        handle: ({ params }) => ({
          logins: rowsOf(params.id).map(({ registry, username, savedAt, sealedPassword }) => ({
            registry,
            username,
            savedAt,
            fault: opened(vault, sealedPassword)
              ? undefined
              : 'Its password cannot be decrypted. Enter it again.',
          })),
        }),
      }),
      defineRoute('put', '/projects/{id}/registries/{registry}', {
        summary: "Set the project's login for an image registry",
        description:
          "It serves the project's image, its services' images and its Dockerfile's `FROM`, and no other project.",
        access: 'project:manage',
        body: registryLoginDraft,
        handle: ({ params, body, user }) => change(params.id, params.registry, user, body),
      }),
      defineRoute('delete', '/projects/{id}/registries/{registry}', {
        summary: "Remove the project's login for an image registry",
        access: 'project:manage',
        handle: ({ params, user }) => change(params.id, params.registry, user),
      }),
    ],
  };
}
