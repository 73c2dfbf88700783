// From the URL and credential that a person gives to what is stored, and the deploy keys that wait for a project.
import type { User } from '@/lib/protocol/accounts';
import type { GitCredential, NewProject } from '@/lib/protocol/projects';
import type { Database } from '@/server/db/database';
import { deleteDeployKey, findDeployKey, insertDeployKey, type ProjectRow } from '@/server/db/projects';
import { newId } from '@/server/platform/ids';
import { Refusal } from '@/server/platform/refusal';
import type { Vault } from '@/server/platform/vault';
import { generateKeyPair, openSecret, secretFor } from './credentials';
import { parseGitUrl } from './remote';

type Stores = { database: Database; vault: Vault };

export function originOf(
  { database, vault }: Stores,
  user: User,
  { gitUrl, credential }: NewProject,
): Pick<ProjectRow, 'gitUrl' | 'credential'> {
  if (!gitUrl) {
    if (credential) throw new Refusal(400, 'bad_credential', 'A credential needs a git URL to go with it.');
    return { gitUrl: null, credential: null };
  }
  const parsed = parseGitUrl(gitUrl);
  const secret = secretFor(parsed, credential, (id) => {
    const key = findDeployKey(database, id, user.id);
    if (!key)
      throw new Refusal(400, 'bad_credential', 'That deploy key is unknown or in use. Generate another.');
    return vault.open(key.privateKey);
  });
  return { gitUrl: parsed.remote.url, credential: secret ? vault.seal(JSON.stringify(secret)) : null };
}

/** Some hosts tie a token to its user, so a new token that names none keeps the old one's. */
export function withStoredUser(vault: Vault, project: ProjectRow, credential: GitCredential): GitCredential {
  const given = typeof credential === 'string' ? { token: credential } : credential;
  if (!('token' in given) || given.username !== undefined) return given;
  try {
    const stored = openSecret(vault, project.credential);
    return stored?.kind === 'token' ? { ...given, username: stored.username } : given;
  } catch {
    // A credential that can no longer be decrypted must still be replaceable.
    return given;
  }
}

/** A key serves one project, which now holds it. */
export function takeOverKey(database: Database, credential?: GitCredential): void {
  if (typeof credential === 'object' && 'deployKeyId' in credential)
    deleteDeployKey(database, credential.deployKeyId);
}

export async function createDeployKey(
  { database, vault }: Stores,
  user: User,
  scratchFolder: string,
): Promise<{ id: string; publicKey: string }> {
  const { privateKey, publicKey } = await generateKeyPair(scratchFolder);
  const id = newId();
  const createdAt = new Date().toISOString();
  insertDeployKey(database, { id, userId: user.id, privateKey: vault.seal(privateKey), createdAt });
  return { id, publicKey };
}
