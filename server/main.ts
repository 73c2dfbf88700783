import { createServer } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import { obstacleToWork } from './auth/access';
import { openAuth } from './auth/auth';
import { claimDataFolder } from './db/data-folder';
import { openDatabase, requireKnownSchema } from './db/database';
import { DiskReserve } from './db/disk-reserve';
import { eraseAtStart } from './db/erasing';
import { installationId } from './db/installation';
import { readPolicy } from './db/policies';
import { sandboxIds } from './db/sessions';
import type { Core, Feature } from './feature';
import { approvalsFeature } from './features/approvals';
import { archivingFeature } from './features/archiving';
import { auditFeature } from './features/audit';
import { beginningOf, branchesFeature } from './features/branches';
import { browserFeature } from './features/browser';
import { changesFeature } from './features/changes';
import { checkpointsFeature } from './features/checkpoints';
import { choresFeature } from './features/chores';
import { codeToolsFeature } from './features/code-tools';
import { commandsFeature } from './features/commands';
import { filesFeature } from './features/files';
import { followUpFeature } from './features/follow-up';
import { forgeFeature } from './features/forge';
import { forgeAccountsFeature } from './features/forge-accounts';
import { hooksFeature } from './features/hooks';
import { instructionsFeature } from './features/instructions';
import { jobsFeature } from './features/jobs';
import { mcpFeature } from './features/mcp';
import { messagesFeature } from './features/messages';
import { notificationsFeature } from './features/notifications';
import { operationsFeature } from './features/operations';
import { planContract, plansFeature, requirePlanApprovals } from './features/plans';
import { previewsFeature } from './features/previews';
import { proofsFeature } from './features/proofs';
import { publishingFeature } from './features/publishing';
import { pullRequestsFeature } from './features/pull-requests';
import { registriesFeature } from './features/registries';
import { REVIEW_TYPE, reviewFeature } from './features/review';
import { rulesFeature } from './features/rules';
import { scriptsFeature } from './features/scripts';
import { searchFeature } from './features/search';
import { servicesFeature } from './features/services';
import { setupFeature } from './features/setup';
import { setupProposalsFeature } from './features/setup-proposals';
import { sharingFeature } from './features/sharing';
import { skillsFeature } from './features/skills';
import { spaceFeature } from './features/space';
import { spendingFeature } from './features/spending';
import { startFeature } from './features/start';
import { subagentsFeature } from './features/subagents';
import { teamFeature } from './features/team';
import { terminalsFeature } from './features/terminals';
import { triggersFeature } from './features/triggers';
import { webFeature } from './features/web';
import { webhooksFeature } from './features/webhooks';
import { createApp } from './http/app';
import { mindingTheDisk } from './http/full-disk';
import { listen, requireFreePort } from './http/listen';
import { coreRoutes } from './http/routes';
import { LiveRoutes } from './http/socket/live-routes';
import { serveSockets } from './http/socket/upgrade';
import { openModels } from './model/models';
import { RuleBook } from './permissions/rule-book';
import type { Settings } from './platform/settings';
import { openVault } from './platform/vault';
import { openProjects } from './projects/projects';
import { Outbound } from './sandbox/network/outbound';
import { NETWORK_POLICY } from './sandbox/network/private-hosts';
import { openSandboxes, type Sandboxes } from './sandbox/sandboxes';
import type { SecretSource } from './secrets/stored-secrets';
import { AgentFiles } from './session/agent-files/agent-files';
import { basics, restartReminder, speakers } from './session/basics';
import { Drain } from './session/drain';
import { Intents } from './session/intents';
import { Sessions } from './session/sessions';

export interface RunningServer {
  /** Present until the first admin exists. */
  setupLink?: string;
  /** Takes no more connections, and lets what is under way finish, until the signal. */
  drain(limit: AbortSignal): Promise<void>;
  close(): Promise<void>;
}

/** Wires the layers together and listens. `report` gets lines for the person who started it. */
export async function startServer(
  settings: Settings,
  report: (line: string) => void,
): Promise<RunningServer> {
  // What can refuse the start comes before anything is written.
  await requireFreePort(settings);
  const releaseDataFolder = claimDataFolder(settings.dataDir);
  requireKnownSchema(settings.dataDir);
  const disk = new DiskReserve(settings.dataDir);
  const database = openDatabase(settings.dataDir);
  eraseAtStart(database.$client);
  const vault = openVault(settings.dataDir);
  const auth = openAuth({ database, vault, settings });
  const models = openModels({ database, vault, settings }, (session) => obstacleToWork(database, session));
  const projects = openProjects({ database, vault, settings });
  const privateHosts = (): string[] => readPolicy(database, NETWORK_POLICY).privateHosts;
  const live = new LiveRoutes(database, auth.changes);
  const announceInstallation = live.announcer('/installation');
  const sandboxes: Sandboxes = await openSandboxes({
    settings,
    installationId: installationId(database),
    known: () => sandboxIds(database),
    specOf: async (id) => ({
      ...(await setup.service.setups.specOfSandbox(id)),
      services: await services.service.ofSandbox(id),
    }),
    privateHosts,
    onProgress({ name, phase, detail }) {
      report(`Sandboxes (${name}): ${detail ?? phase}`);
      announceInstallation();
    },
  });
  const ruleBook = new RuleBook(database, projects);
  const outbound = new Outbound({ network: settings.network, privateHosts });
  const agentFiles = new AgentFiles(projects);
  const base = {
    settings,
    database,
    disk,
    vault,
    auth,
    models,
    projects,
    agentFiles,
    sandboxes,
    outbound,
    ruleBook,
    live,
  };
  const sessions: Sessions = new Sessions({
    ...base,
    setups: { specOf: (projectId) => setup.service.setups.specOf(projectId) },
    branches: { begin: (wish) => beginningOf(core, wish) },
    policies: { opening: (projectId, wanted) => plans.service.opening(projectId, wanted) },
  });
  const intents = new Intents(database, sessions);
  const secretSources: SecretSource[] = [];
  const core: Core = { ...base, sessions, intents, secretSources };

  // The features that others build on.
  const forgeAccounts = forgeAccountsFeature(core);
  const webhooks = webhooksFeature({ ...core, accounts: forgeAccounts.service });
  const jobs = jobsFeature(core);
  const mcp = mcpFeature(core);
  const plans = plansFeature(core);
  const search = searchFeature(core);
  const skills = skillsFeature(core);
  const team = teamFeature(core);
  const checkpoints = checkpointsFeature({ ...core, jobs: jobs.service, teams: team.service });
  const commands = commandsFeature({ ...core, skills: skills.service, policies: plans.service });
  const publishing = publishingFeature({ ...core, forgeAccounts: forgeAccounts.service });
  const pullRequests = pullRequestsFeature({
    ...core,
    forgeAccounts: forgeAccounts.service,
    hints: webhooks.service,
    publishing: publishing.service,
  });
  const delivery = { ...core, forgeAccounts: forgeAccounts.service, pullRequests: pullRequests.service };
  const triggers = triggersFeature({ ...delivery, hints: webhooks.service, publishing: publishing.service });
  const setup = setupFeature({ ...core, mcp: mcp.service });
  const services = servicesFeature({ ...core, ...setup.service, jobs: jobs.service });

  publishing.service.extend(planContract(core));

  // Their order here decides nothing.
  const features: Feature[] = [
    approvalsFeature(core),
    archivingFeature({ ...core, search: search.service }),
    auditFeature(core),
    branchesFeature(core),
    changesFeature({ ...core, checkpoints: checkpoints.service }),
    checkpoints,
    choresFeature(core),
    codeToolsFeature(core),
    browserFeature(core),
    commands,
    filesFeature(core),
    followUpFeature({ ...delivery, triggers: triggers.service }),
    forgeFeature(core),
    forgeAccounts,
    hooksFeature(core),
    instructionsFeature({ ...core, skills: skills.service }),
    jobs,
    mcp,
    messagesFeature({ ...core, commands: commands.service }),
    notificationsFeature(core),
    operationsFeature(core),
    plans,
    previewsFeature(core),
    proofsFeature({
      ...core,
      ...setup.service,
      forgeAccounts: forgeAccounts.service,
      publishing: publishing.service,
      pullRequests: pullRequests.service,
      services: services.service,
    }),
    publishing,
    pullRequests,
    registriesFeature(core),
    reviewFeature({ ...core, webhooks: webhooks.service }),
    rulesFeature({ ...core, mcp: mcp.service }),
    scriptsFeature({ ...core, setupRuns: setup.service.setupRuns }),
    search,
    services,
    setup,
    setupProposalsFeature({ ...core, ...setup.service }),
    sharingFeature(core),
    skills,
    spaceFeature(core),
    spendingFeature({ ...core, teams: team.service }),
    startFeature({ ...core, services: services.service, ...setup.service, jobs: jobs.service }),
    subagentsFeature(core, [REVIEW_TYPE]),
    team,
    terminalsFeature(core),
    triggers,
    webFeature(core),
    webhooks,
  ];

  secretSources.push(...features.flatMap((feature) => feature.secrets ?? []));
  const drain = new Drain();
  sessions.extend([drain, basics(models), restartReminder(core), speakers(database)]);
  sessions.extend(features.flatMap((feature) => feature.extensions ?? []));
  const routes = [
    ...coreRoutes({
      ...core,
      removeSessions: (id) => sessions.removeAllOf(id).then(() => search.service.forgetDeleted()),
      requirePlanApprovals: (...change) =>
        requirePlanApprovals({ ...core, policies: plans.service }, ...change),
    }),
    ...features.flatMap((feature) => feature.routes ?? []),
  ].map((route) => mindingTheDisk(route, disk));
  live.bind(routes);
  const hosts = features.flatMap((feature) => feature.hosts ?? []);
  const respond = getRequestListener(createApp({ ...core, routes, features }).fetch);
  const server = createServer((request, response) => {
    if (!hosts.some((host) => host.serve(request, response))) drain.track(respond(request, response));
  });
  serveSockets(server, { ...core, routes, hosts, publicUrl: settings.publicUrl });

  for (const feature of features) await feature.start?.();
  await listen(server, settings);
  intents.resume(features.flatMap((feature) => feature.intents ?? []));
  for (const feature of features) feature.recover?.();
  sessions.resume();
  for (const feature of features) feature.resume?.();
  auth.changes.subscribe(() => void sessions.enforceAuthority());
  // The last server may have stopped between a change of access and the end of that person's jobs.
  void sessions.enforceAuthority();

  return {
    setupLink: auth.setupLink(),
    drain(limit) {
      server.close();
      return drain.run(limit);
    },
    async close() {
      server.close();
      intents.close();
      await Promise.all(features.map(async (feature) => feature.stop?.()));
      await sessions.close();
      server.closeAllConnections();
      await projects.close();
      await sandboxes.close();
      await Promise.all(features.map(async (feature) => feature.close?.()));
      await disk.close();
      database.$client.close();
      releaseDataFolder();
    },
  };
}
