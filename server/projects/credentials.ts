import { execFile } from 'node:child_process';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { z } from 'zod';
import { messageOf } from '@/lib/protocol/errors';
import type { GitCredential } from '@/lib/protocol/projects';
import { Refusal } from '@/server/platform/refusal';
import type { Vault } from '@/server/platform/vault';
import type { ParsedUrl } from './remote';

/** What the vault seals for a project. */
export const gitSecret = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('token'), username: z.string(), token: z.string() }),
  z.object({ kind: z.literal('key'), privateKey: z.string() }),
]);
export type GitSecret = z.infer<typeof gitSecret>;

/** GitHub's name for a token's user. GitLab and Gitea take any name with a token. */
const TOKEN_USERNAME = 'x-access-token';
const MAX_TOKEN_CHARACTERS = 8192;

const badCredential = (message: string): Refusal => new Refusal(400, 'bad_credential', message);

function tokenSecret(username: string | undefined, token: string): GitSecret {
  const secret = { username: username?.trim() || TOKEN_USERNAME, token: token.trim() };
  const both = secret.username + secret.token;
  if (secret.token === '' || both.length > MAX_TOKEN_CHARACTERS || /\p{Cc}/u.test(both)) {
    throw badCredential('An access token and its user name must each be one line of text.');
  }
  return { kind: 'token', ...secret };
}

export function openSecret(vault: Vault, sealed: string | null): GitSecret | undefined {
  return sealed === null ? undefined : gitSecret.parse(JSON.parse(vault.open(sealed)));
}

/** Matches the credential, given or pasted into the URL, to the kind of URL. */
export function secretFor(
  { remote, pasted }: ParsedUrl,
  credential: GitCredential | undefined,
  privateKeyOf: (deployKeyId: string) => string,
): GitSecret | undefined {
  const given = typeof credential === 'string' ? { token: credential } : credential;
  switch (remote.protocol) {
    case 'ssh':
      if (given && 'deployKeyId' in given)
        return { kind: 'key', privateKey: privateKeyOf(given.deployKeyId) };
      throw badCredential('An SSH URL needs a deploy key. Generate one, or use an HTTPS URL with a token.');
    case 'http':
    case 'https':
      if (given && 'deployKeyId' in given)
        throw badCredential('A deploy key needs an SSH URL, not an HTTPS one.');
      if (given) return tokenSecret(given.username ?? pasted?.username, given.token);
      if (pasted?.password) return tokenSecret(pasted.username, pasted.password);
      return pasted && tokenSecret(undefined, pasted.username);
    case 'git':
    case 'file':
      if (given) throw badCredential('Only HTTPS and SSH URLs take a credential.');
      return undefined;
  }
}

export async function generateKeyPair(
  scratchFolder: string,
): Promise<{ privateKey: string; publicKey: string }> {
  const folder = await mkdtemp(join(scratchFolder, 'key-'));
  const file = join(folder, 'key');
  try {
    await promisify(execFile)('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-C', 'berth', '-f', file], {
      env: { PATH: process.env.PATH },
    }).catch((error: unknown) => {
      const message = `Deploy keys need OpenSSH's client (openssh-client) on the server: ${messageOf(error)}`;
      throw new Refusal(503, 'no_ssh', message);
    });
    return {
      privateKey: await readFile(file, 'utf8'),
      publicKey: (await readFile(`${file}.pub`, 'utf8')).trim(),
    };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
