// People who have an account in Berth and one on Gitea, linked.
import { z } from 'zod';
import type { GiteaRepository, GiteaUser } from './gitea';
import type { Person } from './people';

/** Gives the repository as that user works in it. */
export async function linkToGitea(
  person: Person,
  user: GiteaUser,
  repository: GiteaRepository,
): Promise<GiteaRepository> {
  await repository.addCollaborator(user);
  const link = { kind: 'gitea', url: new URL(repository.gitUrl).origin, token: user.token };
  await person.api.json(z.unknown(), 'POST', '/me/forge-accounts', link);
  return repository.as(user);
}
