// The secrets that are known without a look at the transcript.
import { runCommand } from '@/lib/executor/commands';
import { messageOf } from '@/lib/protocol/errors';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import type { Auth } from '@/server/auth/auth';
import type { Database } from '@/server/db/database';
import { listMcpServers } from '@/server/db/mcp';
import { listModelEndpoints } from '@/server/db/model-endpoints';
import { findProject } from '@/server/db/projects';
import { decodeText } from '@/server/platform/decode-text';
import { newId } from '@/server/platform/ids';
import { secretsIn } from '@/server/model/cloud-keys';
import type { Settings } from '@/server/platform/settings';
import type { Vault } from '@/server/platform/vault';
import { gitSecret } from '@/server/projects/credentials';
import { secretValuesOf } from '@/server/projects/secret-values';
import { downloadFile } from '@/server/sandbox/download';
import type { Executor } from '@/server/sandbox/sandbox';
import { learnEnvFile, namesEnvFile } from './env-text';
import type { Secrets } from './secrets';

export interface SecretStores {
  database: Database;
  vault: Vault;
  settings: Settings;
  auth: Auth;
}

/** An MCP server's variables are all sealed, also such as `DEBUG=true`. */
const MIN_CREDENTIAL_CHARS = 8;

export function learnStoredSecrets(secrets: Secrets, stores: SecretStores, projectId: string): void {
  const { database, vault, settings, auth } = stores;
  const open = (sealed: string | null | undefined): string | undefined =>
    sealed ? vault.open(sealed) : undefined;
  const sealed = listMcpServers(database).flatMap(({ sealedSecrets }) => Object.values(sealedSecrets));
  const modelKeys = listModelEndpoints(database).map(({ sealedKey }) => readable(() => open(sealedKey)));
  const readers = [
    () => settings.adminToken,
    () => settings.model.apiKey,
    () => auth.oidc.configuration.client()?.clientSecret,
    () => gitToken(open(findProject(database, projectId)?.credential)),
    ...sealed.map((value) => () => open(value)?.replace(/^(?:Bearer|Basic) /, '')),
  ];
  for (const credential of [...readers.map(readable), ...modelKeys.flatMap((key) => secretsIn(key ?? ''))]) {
    if (credential && credential.length >= MIN_CREDENTIAL_CHARS) secrets.addWhole(credential);
  }
  for (const value of secretValuesOf(stores, projectId)) secrets.add(value);
}

/** One credential that cannot be decrypted any more must not end all sharing. */
function readable(read: () => string | undefined): string | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** A deploy key is found by its format. */
function gitToken(json: string | undefined): string | undefined {
  const secret = json === undefined ? undefined : gitSecret.parse(JSON.parse(json));
  return secret?.kind === 'token' ? secret.token : undefined;
}

const MAX_ENV_FILES = 100;
const MAX_ENV_BYTES = 128 * 1024;
const LIMIT_MS = 20_000;
const FIND = String.raw`find . -maxdepth 6 \( -name node_modules -o -name .git -o -name .venv \) -prune -o \
  \( -name '.env*' -o -name '*.env' \) -xtype f -print 2>/dev/null | head -n ${MAX_ENV_FILES + 1}`;

/** A program can print what it loaded from these files without any call naming them. Gives warnings. */
export async function learnWorkspaceSecrets(secrets: Secrets, workspace: Executor): Promise<string[]> {
  const signal = AbortSignal.timeout(LIMIT_MS);
  const warnings: string[] = [];
  const warn = (what: string, error: unknown): void => {
    warnings.push(`${what} could not be searched for secrets. ${messageOf(error)}`);
  };
  try {
    const { output } = await workspace.call(
      runCommand,
      { id: newId(), command: FIND, cwd: WORKSPACE },
      { signal },
    );
    const paths = output.split('\n').filter(Boolean);
    if (paths.length > MAX_ENV_FILES)
      warn(`The .env files after the first ${MAX_ENV_FILES}`, 'They are too many.');
    for (const path of paths.slice(0, MAX_ENV_FILES).filter(namesEnvFile)) {
      await downloadFile(
        workspace,
        { path: WORKSPACE + path.slice(1), maxBytes: MAX_ENV_BYTES },
        signal,
      ).then(
        ({ bytes }) => learnEnvFile(secrets, decodeText(bytes)),
        (error: unknown) => warn(path.slice(2), error),
      );
    }
  } catch (error) {
    warn("The workspace's .env files", error);
  }
  return warnings;
}
