// The secrets that Berth itself keeps.
import { unescape } from 'node:querystring';
import { z } from 'zod';
import { messageOf } from '@/lib/protocol/errors';
import { MIN_SECRET_CHARS, type Variable } from '@/lib/protocol/variables';
import type { Database } from '@/server/db/database';
import { listMcpServers } from '@/server/db/mcp';
import { listModelEndpoints } from '@/server/db/model-endpoints';
import { readPolicy } from '@/server/db/policies';
import {
  deleteFormerSecret,
  type FormerSecretRow,
  insertFormerSecret,
  listFormerSecrets,
  listVariables,
} from '@/server/db/project-variables';
import { findProject } from '@/server/db/projects';
import { secretsIn } from '@/server/model/cloud-keys';
import type { Settings } from '@/server/platform/settings';
import type { Vault } from '@/server/platform/vault';
import { isSecretName, looksGenerated } from './looks';

export interface SecretStores {
  database: Database;
  vault: Vault;
  settings: Settings;
  /** Those of the features. */
  secretSources: readonly SecretSource[];
}

export type SecretSource = (projectId: string) => StoredSecret[];

type Sealing = Pick<SecretStores, 'database' | 'vault'>;

/** The name stands in the value's place in the log. */
type Named = [name: string, value: string];

export interface StoredSecret {
  value: string;
  kind: string;
  /** Whoever runs a command in the project can read it. */
  inSandbox?: boolean;
  /** An MCP server's variables are all sealed, also such as `NODE_ENV=production`. */
  doubtful?: boolean;
}

/** Each costs time in every piece of output. Shares and pushes look for all. */
const MAX_FORMER_MASKED = 200;

/** Of what the layers above store, only the secret is read here. A deploy key is found by its format. */
const gitCredential = z.object({ token: z.string().optional() });
const SIGN_ON = {
  topic: 'oidc',
  schema: z.object({ provider: z.object({ sealedSecret: z.string() }).nullish() }),
};

/** A project's variables, with the values of the secret ones too. One that cannot be decrypted has a `fault` instead. */
export function openVariables({ database, vault }: Sealing, projectId: string): Variable[] {
  return listVariables(database, projectId).map(({ name, secret, value }) => {
    try {
      return { name, secret, value: secret ? vault.open(value) : value };
    } catch (error) {
      return { name, secret, fault: messageOf(error) };
    }
  });
}

/** The project's and the server's. */
export function storedSecrets(stores: SecretStores, projectId: string): StoredSecret[] {
  const { database, vault, settings } = stores;
  const open = (sealed: string | null | undefined): string => opened(vault, sealed);
  const named = (kind: string, value = ''): StoredSecret => ({ kind, value });
  const git = gitCredential.parse(JSON.parse(open(findProject(database, projectId)?.credential) || '{}'));
  const modelKeys = listModelEndpoints(database).map(({ sealedKey }) => open(sealedKey));
  const secrets = [
    ...openVariables(stores, projectId)
      .filter(({ secret }) => secret)
      .map(({ name, value }) => ({ ...named(`the project's variable ${name}`, value), inSandbox: true })),
    named("the project's git token", git.token),
    ...stores.secretSources.flatMap((source) => source(projectId)),
    named("the server's admin token", settings.adminToken),
    named("the server's metrics token", settings.metricsToken),
    named("the proxy's password", unescape(URL.parse(settings.network.httpsProxy ?? '')?.password ?? '')),
    named('the single sign-on secret', open(readPolicy(database, SIGN_ON).provider?.sealedSecret)),
    ...[settings.model.apiKey ?? '', ...modelKeys]
      .flatMap(secretsIn)
      .map((key) => named("a model's key", key)),
    ...mcpSecrets(stores, projectId),
    ...formerSecrets(stores, projectId).map(({ name, value }) => ({
      ...named(`a former value of ${name}`, value),
      inSandbox: true,
    })),
  ];
  return secrets.filter(({ value }) => value.length >= MIN_SECRET_CHARS);
}

/** Each is named after its server and its variable or header. A local server's variables are in the sandbox. */
function mcpSecrets({ database, vault }: Sealing, projectId: string): (StoredSecret & { name: string })[] {
  return listMcpServers(database).flatMap(({ name: server, launch, projectIds, sealedSecrets }) =>
    Object.entries(sealedSecrets).map(([name, sealed]) => {
      const value = opened(vault, sealed).replace(/^(?:Bearer|Basic) /, '');
      return {
        name: `mcp__${server}__${name}`.replaceAll(/\W/g, '_'),
        value,
        kind: "an MCP server's secret",
        inSandbox: launch.type === 'stdio' && (projectIds?.includes(projectId) ?? true),
        doubtful: !isSecretName(name) && !looksGenerated(value),
      };
    }),
  );
}

/** What is kept out of the project's logs: the secrets that its sandboxes get, and those that they once got. */
export function secretsToMask(stores: Sealing, projectId: string): Map<string, string> {
  const former = formerSecrets(stores, projectId)
    .slice(-MAX_FORMER_MASKED)
    .map(({ id, name, value }): Named => [`${name}__former_${id}`, value]);
  return new Map([...former, ...sandboxSecrets(stores, projectId)]);
}

/**
 * Makes a change to variables or MCP servers, in one transaction. A secret that it takes away may still be valid,
 * and still lie in a file, so it stays known. It is forgotten once a variable has that value again, secret or not.
 */
export function keepingFormerSecrets(stores: Sealing, projectIds: string[], change: () => void): void {
  const { database, vault } = stores;
  database.transaction(() => {
    const before = projectIds.map((projectId) => ({ projectId, secrets: sandboxSecrets(stores, projectId) }));
    change();
    for (const { projectId, secrets } of before) {
      const known = new Set([
        ...openVariables(stores, projectId).map(({ value }) => value),
        ...sandboxSecrets(stores, projectId).map(([, value]) => value),
      ]);
      for (const { id, value } of formerSecrets(stores, projectId))
        if (known.has(value)) deleteFormerSecret(database, id);
      for (const [name, value] of secrets) {
        if (!known.has(value)) insertFormerSecret(database, { projectId, name, value: vault.seal(value) });
        known.add(value);
      }
    }
  });
}

function sandboxSecrets(stores: Sealing, projectId: string): Named[] {
  return [
    ...mcpSecrets(stores, projectId).filter(({ inSandbox, doubtful }) => inSandbox && !doubtful),
    ...openVariables(stores, projectId).filter(({ secret }) => secret),
  ].flatMap(({ name, value }): Named[] => (value ? [[name, value]] : []));
}

function formerSecrets({ database, vault }: Sealing, projectId: string): FormerSecretRow[] {
  return listFormerSecrets(database, projectId)
    .map((row) => ({ ...row, value: opened(vault, row.value) }))
    .filter(({ value }) => value !== '');
}

/** Empty if there is none, or it cannot be decrypted. */
export function opened(vault: Vault, sealed: string | null | undefined): string {
  try {
    return sealed ? vault.open(sealed) : '';
  } catch {
    // One secret that cannot be decrypted any more must not end all sharing and pushing.
    return '';
  }
}
