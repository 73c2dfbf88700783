import type { Auth } from '@/server/auth/auth';
import type { Database } from '@/server/db/database';
import type { Checkpoints } from '@/server/extensions/checkpoints/checkpoints';
import type { Commands } from '@/server/extensions/commands/commands';
import type { Jobs } from '@/server/extensions/jobs/jobs';
import type { Mcp } from '@/server/extensions/mcp/mcp';
import type { TranscriptSearch } from '@/server/extensions/search/transcript-search';
import type { Skills } from '@/server/extensions/skills/skills';
import type { Terminals } from '@/server/extensions/terminals/terminals';
import type { ApprovalInbox } from '@/server/http/approval-inbox';
import type { Previews } from '@/server/http/previews/previews';
import type { Route } from '@/server/http/route';
import type { Models } from '@/server/model/models';
import { Replays } from '@/server/permissions/replay/replays';
import type { RuleBook } from '@/server/permissions/rule-book';
import { requirePlanApprovals } from '@/server/plans/plan-requirement';
import type { StancePolicy } from '@/server/plans/stance-policy';
import type { Settings } from '@/server/platform/settings';
import type { Vault } from '@/server/platform/vault';
import type { Projects } from '@/server/projects/projects';
import type { Reviews } from '@/server/review/reviews';
import type { Outbound } from '@/server/sandbox/network/outbound';
import type { Sandboxes } from '@/server/sandbox/sandboxes';
import type { Intents } from '@/server/session/intents';
import type { Sessions } from '@/server/session/sessions';
import type { Teams } from '@/server/team/teams';
import { approvalRoutes } from './approvals';
import { auditRoutes } from './audit';
import { changeRoutes } from './changes';
import { checkpointRoutes } from './checkpoints';
import { deletionRoutes } from './deletion';
import { diagnosticsRoutes } from './diagnostics';
import { draftRoutes } from './drafts';
import { fileRoutes } from './files';
import { forgeRoutes } from './forge';
import { handoverRoutes } from './handover';
import { installationRoutes } from './installation';
import { jobRoutes } from './jobs';
import { knowledgeRoutes } from './knowledge';
import { mcpRoutes } from './mcp';
import { messageRoutes } from './messages';
import { modelRoutes } from './models';
import { modeRoutes } from './modes';
import { networkRoutes } from './network';
import { peopleRoutes } from './people';
import { planRoutes } from './plans';
import { previewRoutes } from './previews';
import { projectRoutes } from './projects';
import { publishingRoutes } from './publishing';
import { replayRoutes } from './replay';
import { repositoryRoutes } from './repository';
import { reviewRoutes } from './review';
import { ruleRoutes } from './rules';
import { sandboxRoutes } from './sandboxes';
import { scriptRoutes } from './scripts';
import { sessionRoutes } from './sessions';
import { setupRoutes, type SetupServices } from './setup';
import { shareRoutes } from './shares';
import { spendingRoutes } from './spending';
import { teamRoutes } from './team';
import { terminalRoutes } from './terminals';
import { transcriptRoutes } from './transcripts';
import { webSearchRoutes } from './web-search';

export interface Services extends SetupServices {
  settings: Settings;
  database: Database;
  vault: Vault;
  auth: Auth;
  models: Models;
  projects: Projects;
  sandboxes: Sandboxes;
  outbound: Outbound;
  ruleBook: RuleBook;
  stances: StancePolicy;
  sessions: Sessions;
  intents: Intents;
  skills: Skills;
  commands: Commands;
  search: TranscriptSearch;
  inbox: ApprovalInbox;
  checkpoints: Checkpoints;
  jobs: Jobs;
  terminals: Terminals;
  previews: Previews;
  teams: Teams;
  mcp: Mcp;
  reviews: Reviews;
}

/** The whole API. Each group of routes names the services that it uses. */
export function allRoutes(services: Services): Route[] {
  const { settings, database, ruleBook, sessions } = services;
  return [
    ...installationRoutes(services),
    ...modelRoutes(services),
    ...spendingRoutes(services),
    ...peopleRoutes(services),
    ...projectRoutes({
      ...services,
      removeSessions: (id) => sessions.removeAllOf(id).then(() => services.search.forgetDeleted()),
      requirePlanApprovals: (...change) => requirePlanApprovals(services, ...change),
    }),
    ...sessionRoutes(services),
    ...deletionRoutes(services),
    ...handoverRoutes(services),
    ...messageRoutes(services),
    ...checkpointRoutes(services),
    ...modeRoutes(services),
    ...planRoutes(services),
    ...approvalRoutes(services),
    ...ruleRoutes(services),
    ...knowledgeRoutes(services),
    ...repositoryRoutes(services),
    ...networkRoutes({ database, network: settings.network }),
    ...webSearchRoutes(services),
    ...sandboxRoutes(services),
    ...setupRoutes(services),
    ...mcpRoutes(services),
    ...fileRoutes({
      workspace: (id) => sessions.get(id).workspace,
      onEdited: (id, userId, paths) => sessions.get(id).noteEdits(paths, userId),
    }),
    ...changeRoutes(services),
    ...diagnosticsRoutes(services),
    ...teamRoutes(services),
    ...jobRoutes(services),
    ...terminalRoutes(services),
    ...scriptRoutes(services),
    ...previewRoutes(services),
    ...draftRoutes(services),
    ...shareRoutes(services),
    ...transcriptRoutes(services),
    ...publishingRoutes(services),
    ...forgeRoutes(services),
    ...reviewRoutes(services),
    ...auditRoutes(services),
    ...replayRoutes({ replays: new Replays(database, ruleBook) }),
  ];
}
