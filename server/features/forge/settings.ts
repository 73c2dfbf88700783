// Which forge a project is on, and the token for its API.
import { isIP } from 'node:net';
import { eq } from 'drizzle-orm';
import type { Author } from '@/lib/protocol/accounts';
import {
  type ForgeChanges,
  type ForgeKind,
  FORGES,
  type ForgeSettings,
  type PullRequest,
} from '@/lib/protocol/forge';
import { recordAudit } from '@/server/db/audit';
import { type Database, upsert } from '@/server/db/database';
import { findProject } from '@/server/db/projects';
import type { Core } from '@/server/feature';
import { Refusal } from '@/server/platform/refusal';
import { pathOf, type Remote } from '@/server/projects/remote';
import { destinationOf } from '@/server/sandbox/network/destination';
import { detectForge, frontPagesOf, kindOfHost, usualApiUrl } from './detect';
import { forges, pullRequests } from './tables';
import type { Forge } from './types';

export type ForgeServices = Pick<Core, 'database' | 'vault' | 'projects'>;

export type Hosted = Extract<Remote, { host: string }>;

const originOf = ({ protocol, host, url }: Hosted): string =>
  new URL(protocol.startsWith('http') ? url : `https://${host}`).origin;

/** Only Gitea has its API there. 0.1.0 did not know it, so people set it up as GitHub. */
const kindAt = (kind: ForgeKind, apiUrl: string): ForgeKind =>
  kind === 'github' && apiUrl.endsWith('/api/v1') ? 'gitea' : kind;

/** A forge that is served under a folder has that folder in its HTTPS URLs, and not in its projects' paths. */
export function repositoryOf(remote: Hosted, apiUrl: string): string {
  const folder = new URL(apiUrl).pathname.replace(/api\/v\d$/, '');
  const path = pathOf(remote);
  const inside = remote.protocol !== 'ssh' && path.startsWith(folder) ? path.slice(folder.length) : path;
  return inside.replaceAll(/^\/+|(\.git)?\/*$/g, '');
}

export function forgeOf({ database, vault, projects }: ForgeServices, projectId: string): Forge | undefined {
  const { remote, upstream } = projects.mirrorOf(projectId);
  if (!remote || remote.protocol === 'file') return undefined;
  const stored = findForge(database, projectId);
  const kind = stored ? kindAt(stored.kind, stored.apiUrl) : kindOfHost(remote.host);
  if (!kind) return undefined;
  const usual = usualApiUrl(kind, originOf(remote));
  const apiUrl = stored?.apiUrl ?? usual;
  // Nobody may read the git token, so nobody may have it sent to another host either.
  const secret = new URL(apiUrl).origin === new URL(usual).origin ? upstream.secretFor(remote) : undefined;
  const gitToken = secret?.kind === 'token' ? secret.token : undefined;
  const token = stored?.token ? vault.open(stored.token) : gitToken;
  return { kind, apiUrl, repository: repositoryOf(remote, apiUrl), token };
}

/** Asks the remote's host what it is, unless that is known, and stores the answer. */
export async function detectProjectForge(services: ForgeServices, projectId: string): Promise<void> {
  const { database, projects } = services;
  const isOpen = (): boolean =>
    database.$client.open && findProject(database, projectId) !== undefined && !forgeOf(services, projectId);
  if (!isOpen()) return;
  const { remote, upstream } = projects.mirrorOf(projectId);
  if (!remote || remote.protocol === 'file') return;
  const isWeb = remote.protocol.startsWith('http');
  // An SSH host is asked over HTTPS, and a bare address seldom has a certificate.
  if (!isWeb && (isIP(remote.host.replaceAll(/[[\]]/g, '')) || remote.host === 'localhost')) return;
  for (const page of isWeb ? frontPagesOf(remote.url) : [originOf(remote)]) {
    const found = await detectForge(upstream.outbound, page);
    if (!isOpen()) return;
    if (found) return saveForge(database, { projectId, kind: found.kind, apiUrl: found.apiUrl, token: null });
  }
}

/** It may lack a token, which a person's own account can make up for. */
export async function requireForge(services: ForgeServices, projectId: string): Promise<Forge> {
  await detectProjectForge(services, projectId);
  const forge = forgeOf(services, projectId);
  if (forge) return forge;
  const message =
    "A maintainer must first give, in the project's settings, whether it is on GitHub, GitLab or Gitea.";
  throw new Refusal(409, 'no_forge', message);
}

export function forgeSettingsOf(services: ForgeServices, projectId: string): ForgeSettings {
  const forge = forgeOf(services, projectId);
  const token = findForge(services.database, projectId)?.token ? 'own' : forge?.token ? 'git' : 'none';
  return { kind: forge?.kind ?? null, apiUrl: forge?.apiUrl ?? null, token };
}

function parseApiUrl(typed: string): string {
  const url = URL.parse(typed);
  if (!url || !destinationOf(url) || url.search || url.hash) {
    const message =
      'The API address must be like https://git.example.com/api/v4, with no login and no "?" part.';
    throw new Refusal(400, 'invalid_request', message);
  }
  return url.origin + url.pathname.replace(/\/+$/, '');
}

export function changeForge(
  services: ForgeServices,
  projectId: string,
  changes: ForgeChanges,
  person: Author,
): void {
  const { database, vault, projects } = services;
  const { remote } = projects.mirrorOf(projectId);
  if (!remote || remote.protocol === 'file') {
    throw new Refusal(409, 'no_forge', 'Pull requests need a project with an HTTPS or SSH remote.');
  }
  const apiUrl = changes.apiUrl ? parseApiUrl(changes.apiUrl) : usualApiUrl(changes.kind, originOf(remote));
  const kind = kindAt(changes.kind, apiUrl);
  const before = findForge(database, projectId);
  const kept = before?.apiUrl === apiUrl ? before.token : null;
  database.transaction(() => {
    saveForge(database, { projectId, kind, apiUrl, token: changes.token ? vault.seal(changes.token) : kept });
    const subject = `${FORGES[kind].name} at ${apiUrl}`;
    const details = { newToken: changes.token !== undefined };
    recordAudit(database, {
      category: 'settings',
      action: 'forge.changed',
      subject,
      person,
      projectId,
      details,
    });
  });
}

export function removeForge({ database }: ForgeServices, projectId: string, person: Author): void {
  const subject = findForge(database, projectId)?.apiUrl;
  if (!subject) return;
  database.transaction(() => {
    deleteForge(database, projectId);
    recordAudit(database, { category: 'settings', action: 'forge.removed', subject, person, projectId });
  });
}

type ForgeRow = typeof forges.$inferSelect;

export function findForge(database: Database, projectId: string): ForgeRow | undefined {
  return database.select().from(forges).where(eq(forges.projectId, projectId)).get();
}

export function saveForge(database: Database, row: ForgeRow): void {
  upsert(database, forges, row);
}

function deleteForge(database: Database, projectId: string): void {
  database.delete(forges).where(eq(forges.projectId, projectId)).run();
}

export function findPullRequest(database: Database, sessionId: string): PullRequest | undefined {
  const { number, url } = pullRequests;
  return database
    .select({ number, url })
    .from(pullRequests)
    .where(eq(pullRequests.sessionId, sessionId))
    .get();
}

export function savePullRequest(database: Database, sessionId: string, request: PullRequest): void {
  upsert(database, pullRequests, { sessionId, ...request });
}

export function forgetPullRequest(database: Database, sessionId: string): void {
  database.delete(pullRequests).where(eq(pullRequests.sessionId, sessionId)).run();
}
