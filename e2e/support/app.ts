import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { getRequestListener } from '@hono/node-server';
import { errorBody } from '@/lib/protocol/errors';
import { type Auth, openAuth } from '@/server/auth/auth';
import { type Database, openDatabase } from '@/server/db/database';
import { setPlanApprovals } from '@/server/db/projects';
import { createApp } from '@/server/http/app';
import type { Route } from '@/server/http/route';
import { peopleRoutes } from '@/server/http/routes/people';
import { projectRoutes } from '@/server/http/routes/projects';
import type { Settings } from '@/server/platform/settings';
import { openVault } from '@/server/platform/vault';
import { openProjects, type Projects } from '@/server/projects/projects';
import { ApiClient } from './api-client';
import { listen } from './listen';

export interface TestApp {
  url: string;
  /** A folder for the test's own files. */
  scratch: string;
  dataDir: string;
  database: Database;
  auth: Auth;
  projects: Projects;
  adminToken: string;
  admin: ApiClient;
  stranger: ApiClient;
  close(): Promise<void>;
}

interface Options {
  routes?: Route[];
  webFolder?: string;
  publicUrl?: string;
  proxyHops?: number;
  network?: Settings['network'];
  removeSessions?: (projectId: string) => Promise<void>;
}

/** Accounts and projects behind a real port, in the test's own process and with no sandbox or model. */
export async function startApp(options: Options = {}): Promise<TestApp> {
  const { routes = [], webFolder, network = {}, removeSessions = async () => {} } = options;
  const scratch = mkdtempSync(join(tmpdir(), 'berth-app-'));
  // ssh and shells give these characters a meaning, and people's folders have them.
  const dataDir = mkdtempSync(join(scratch, "Berth's %d data-"));
  const server = createServer();
  const url = `http://127.0.0.1:${await listen(server)}`;
  const adminToken = 'the-admin-token-of-this-test';
  const settings = {
    publicUrl: options.publicUrl ?? url,
    previewDomain: 'localhost',
    proxyHops: options.proxyHops ?? 0,
    dataDir,
    adminToken,
    network,
  };

  const database = openDatabase(dataDir);
  const vault = openVault(dataDir);
  const auth = openAuth({ database, vault, settings });
  const projects = openProjects({ database, vault, settings });
  const all = [
    ...peopleRoutes({ auth, database, sessions: { enforceAuthority: async () => {} } }),
    ...projectRoutes({
      database,
      projects,
      removeSessions,
      requirePlanApprovals: (id, required) => setPlanApprovals(database, id, required),
    }),
    ...routes,
  ];
  const listener = getRequestListener(createApp({ routes: all, auth, database, settings, webFolder }).fetch);
  server.on('request', (request, response) => void listener(request, response));

  return {
    url,
    scratch,
    dataDir,
    database,
    auth,
    projects,
    adminToken,
    admin: new ApiClient(url, scratch, adminToken),
    stranger: new ApiClient(url, scratch),
    async close() {
      server.close().closeAllConnections();
      await projects.close();
      database.$client.close();
      rmSync(scratch, { recursive: true, force: true });
    },
  };
}

/** A refusal as `STATUS message`, for one assertion to check both. */
export async function refusal(reply: Response | Promise<Response>): Promise<string> {
  const response = await reply;
  return `${response.status} ${errorBody.parse(await response.json()).error.message}`;
}
