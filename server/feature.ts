// What a feature gets from the core, and what it gives back. `main.ts` lists the features.
import type { Hono } from 'hono';
import type { Auth } from '@/server/auth/auth';
import type { Database } from '@/server/db/database';
import type { DiskReserve } from '@/server/db/disk-reserve';
import type { Route } from '@/server/http/route';
import type { LiveRoutes } from '@/server/http/socket/live-routes';
import type { OtherHosts } from '@/server/http/socket/upgrade';
import type { Models } from '@/server/model/models';
import type { RuleBook } from '@/server/permissions/rule-book';
import type { Settings } from '@/server/platform/settings';
import type { Vault } from '@/server/platform/vault';
import type { Projects } from '@/server/projects/projects';
import type { Outbound } from '@/server/sandbox/network/outbound';
import type { Sandboxes } from '@/server/sandbox/sandboxes';
import type { SecretSource } from '@/server/secrets/stored-secrets';
import type { Extension } from '@/server/session/extension';
import type { Intent, Intents } from '@/server/session/intents';
import type { Sessions } from '@/server/session/sessions';
import type { AgentFiles } from './session/agent-files/agent-files';

export interface Core {
  settings: Settings;
  database: Database;
  disk: DiskReserve;
  vault: Vault;
  auth: Auth;
  models: Models;
  projects: Projects;
  agentFiles: AgentFiles;
  sandboxes: Sandboxes;
  outbound: Outbound;
  ruleBook: RuleBook;
  live: LiveRoutes;
  /** No session may be loaded until every feature has been made. */
  sessions: Sessions;
  intents: Intents;
  /** Every feature's `secrets`, once all have been made. */
  secretSources: readonly SecretSource[];
}

/** No member may rely on another feature's having had its turn: where order matters, an extension names its stage. */
export interface Feature {
  extensions?: Extension[];
  routes?: Route[];
  /** Adds middleware that has the last word on a reply's headers. */
  wrapApp?(app: Hono): void;
  /** Adds what is served beside the API. */
  extendApp?(app: Hono): void;
  hosts?: OtherHosts;
  /** The secrets that it stores, which nothing may take out of Berth. */
  secrets?: SecretSource;
  /** Its operations that a killed server may have left half done. */
  intents?: Intent[];
  /** Before the server listens. */
  start?(): void | Promise<void>;
  /** At boot, after the intents and before any agent wakes. */
  recover?(): void;
  /** At boot, once the agents have woken. */
  resume?(): void;
  /** The server is stopping, and sessions are still open. */
  stop?(): void | Promise<void>;
  /** Sessions and sandboxes have closed, and the database is about to. */
  close?(): void | Promise<void>;
}

/** A feature that others build on. `main.ts` hands them its `service`. */
export interface SharedFeature<Service> extends Feature {
  service: Service;
}
