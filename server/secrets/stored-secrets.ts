// The secrets that Berth itself keeps.
import { unescape } from 'node:querystring';
import { z } from 'zod';
import { messageOf } from '@/lib/protocol/errors';
import { MIN_SECRET_CHARS, type Variable } from '@/lib/protocol/variables';
import type { Database } from '@/server/db/database';
import { listMcpServers } from '@/server/db/mcp';
import { listModelEndpoints } from '@/server/db/model-endpoints';
import { readPolicy } from '@/server/db/policies';
import { listVariables } from '@/server/db/project-variables';
import { findProject } from '@/server/db/projects';
import { findForge } from '@/server/db/publishing';
import { findReviewSettings } from '@/server/db/review';
import { secretsIn } from '@/server/model/cloud-keys';
import type { Settings } from '@/server/platform/settings';
import type { Vault } from '@/server/platform/vault';
import { isSecretName, looksGenerated } from './looks';

export interface SecretStores {
  database: Database;
  vault: Vault;
  settings: Settings;
}

export interface StoredSecret {
  value: string;
  kind: string;
  /** Whoever runs a command in the project can read it. */
  inSandbox?: boolean;
  /** An MCP server's variables are all sealed, also such as `NODE_ENV=production`. */
  doubtful?: boolean;
}

/** Of what the layers above store, only the secret is read here. A deploy key is found by its format. */
const gitCredential = z.object({ token: z.string().optional() });
const SIGN_ON = {
  topic: 'oidc',
  schema: z.object({ provider: z.object({ sealedSecret: z.string() }).nullish() }),
};

/** A project's variables, with the values of the secret ones too. One that cannot be decrypted has a `fault` instead. */
export function openVariables(
  { database, vault }: Omit<SecretStores, 'settings'>,
  projectId: string,
): Variable[] {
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
    named("the project's token for pull requests", open(findForge(database, projectId)?.token)),
    named("the project's webhook secret", open(findReviewSettings(database, projectId)?.secret)),
    named("the server's admin token", settings.adminToken),
    named("the server's metrics token", settings.metricsToken),
    named("the proxy's password", unescape(URL.parse(settings.network.httpsProxy ?? '')?.password ?? '')),
    named('the single sign-on secret', open(readPolicy(database, SIGN_ON).provider?.sealedSecret)),
    ...[settings.model.apiKey ?? '', ...modelKeys]
      .flatMap(secretsIn)
      .map((key) => named("a model's key", key)),
    ...mcpSecrets(stores, projectId),
  ];
  return secrets.filter(({ value }) => value.length >= MIN_SECRET_CHARS);
}

/** Each is named after its server and its variable or header. A local server's variables are in the sandbox. */
export function mcpSecrets(
  { database, vault }: Omit<SecretStores, 'settings'>,
  projectId: string,
): (StoredSecret & { name: string })[] {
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

function opened(vault: Vault, sealed: string | null | undefined): string {
  try {
    return sealed ? vault.open(sealed) : '';
  } catch {
    // One secret that cannot be decrypted any more must not end all sharing and pushing.
    return '';
  }
}
