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
import { attaching } from './extensions/attachments/attachments';
import { Checkpoints } from './extensions/checkpoints/checkpoints';
import { forkIntent } from './extensions/checkpoints/fork';
import { rewindIntent } from './extensions/checkpoints/rewind';
import { chores } from './extensions/chores/chores';
import { codeTools } from './extensions/code-tools/code-tools';
import { builtInCommands } from './extensions/commands/built-in';
import { Commands } from './extensions/commands/commands';
import { commandDelivery } from './extensions/commands/delivery';
import { Drain } from './extensions/drain/drain';
import { AgentFiles } from './extensions/files/agent-files';
import { hooks } from './extensions/hooks/hooks';
import { instructions } from './extensions/instructions/instructions';
import { Jobs } from './extensions/jobs/jobs';
import { Mcp } from './extensions/mcp/mcp';
import { publishingIntents } from './extensions/publishing/intents';
import { TranscriptSearch } from './extensions/search/transcript-search';
import { maskGuard } from './extensions/setup/mask-guard';
import { ProjectSetups } from './extensions/setup/project-setups';
import { SetupRuns } from './extensions/setup/setup-runs';
import { Variables } from './extensions/setup/variables';
import { skillUse } from './extensions/skills/skill-use';
import { Skills } from './extensions/skills/skills';
import { fullDisk } from './extensions/space/full-disk';
import { WorkspaceQuota } from './extensions/space/workspace-quota';
import { subagents } from './extensions/subagents/subagents';
import { TerminalEdits } from './extensions/terminals/terminal-edits';
import { Terminals } from './extensions/terminals/terminals';
import { web } from './extensions/web/web';
import { createApp } from './http/app';
import { ApprovalInbox } from './http/approval-inbox';
import { mindingTheDisk } from './http/full-disk';
import { listen, requireFreePort } from './http/listen';
import { servePreviewWatcher } from './http/preview-watcher';
import { Previews } from './http/previews/previews';
import { allRoutes } from './http/routes';
import { serveSockets } from './http/socket/upgrade';
import { openModels } from './model/models';
import { serveUpkeep } from './operations/control-socket';
import { Metrics } from './operations/metrics';
import { enforceRetention } from './operations/retention';
import { upkeepOf } from './operations/upkeep';
import { RuleBook } from './permissions/rule-book';
import { planning } from './plans/planning';
import { StancePolicy } from './plans/stance-policy';
import type { Settings } from './platform/settings';
import { openVault } from './platform/vault';
import { openProjects } from './projects/projects';
import { reviewCommand } from './review/review-command';
import { REVIEW_TYPE, reviewer } from './review/reviewer';
import { Reviews } from './review/reviews';
import { Outbound } from './sandbox/network/outbound';
import { NETWORK_POLICY } from './sandbox/network/private-hosts';
import { openSandboxes } from './sandbox/sandboxes';
import { basics } from './session/basics';
import { byStage } from './session/extension';
import { Intents } from './session/intents';
import { restartReminder } from './session/restart-reminder';
import { Sessions } from './session/sessions';
import { speakers } from './session/speakers';
import { Teams } from './team/teams';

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
  const sandboxes = await openSandboxes({
    settings,
    installationId: installationId(database),
    known: () => sandboxIds(database),
    specOf: (id) => setups.specOfSandbox(id),
    privateHosts,
    onProgress: ({ name, phase, detail }) => report(`Sandboxes (${name}): ${detail ?? phase}`),
  });
  const ruleBook = new RuleBook(database, projects);
  const stances = new StancePolicy(database, ruleBook);
  const outbound = new Outbound({ network: settings.network, privateHosts });
  const core = { settings, database, vault, models, projects, sandboxes, ruleBook, stances, outbound };
  const agentFiles = new AgentFiles(projects);
  const skills = new Skills(database, agentFiles, ruleBook.trust);
  const setups: ProjectSetups = new ProjectSetups(core, agentFiles);
  const variables = new Variables(core);
  const setupRuns = new SetupRuns({ ...core, setups, variables });
  const jobs = new Jobs(core);
  const checkpoints = new Checkpoints(core);
  const teams = new Teams(core);
  const mcp = new Mcp(core);
  mcp.admin.onChange(() => variables.reopen());
  const commands = new Commands([...builtInCommands(core), reviewCommand], skills);
  const search = new TranscriptSearch(database, settings.dataDir);
  const terminalEdits = new TerminalEdits();
  const drain = new Drain();
  const metrics = new Metrics(core);
  const extensions = byStage([
      metrics,
      drain,
      fullDisk(disk),
      new WorkspaceQuota(settings.workspaceMb),
      checkpoints,
      basics(models),
      restartReminder(core),
      terminalEdits,
      commandDelivery(database, commands, skills),
      attaching(database),
      speakers(database),
      teams,
      jobs,
      chores(models),
      search,
      codeTools(sandboxes),
      web(core),
      planning(database),
      instructions(database, agentFiles),
      skillUse(skills),
      subagents(database, agentFiles, [REVIEW_TYPE]),
      reviewer(core, agentFiles),
      mcp,
      maskGuard(),
      setupRuns,
      hooks(database, agentFiles, ruleBook.trust),
      variables,
    ]);
  ruleBook.tools.add(extensions.flatMap(({ tools = [] }) => tools));
  const sessions = new Sessions({ ...core, setups, extensions });

  const intents = new Intents(database, sessions);
  const services = {
    ...core,
    auth,
    sessions,
    intents,
    checkpoints,
    jobs,
    terminals: new Terminals({ ...core, auth, sessions, terminalEdits }),
    previews: new Previews({ ...core, auth, sessions }),
    teams,
    skills,
    mcp,
    commands,
    search,
    setups,
    setupRuns,
    variables,
    reviews: new Reviews({ ...core, sessions, agentFiles }),
    inbox: new ApprovalInbox(database, auth.changes),
  };
  const routes = allRoutes(services).map((route) => mindingTheDisk(route, disk));
  const respond = getRequestListener(createApp({ ...services, routes, metrics }).fetch);
  const server = createServer((request, response) => {
    if (servePreviewWatcher(settings, request, response)) return;
    if (!services.previews.serve(request, response)) drain.track(respond(request, response));
  });
  serveSockets(server, { ...services, routes, hosts: [services.previews], publicUrl: settings.publicUrl });
  // The last server may have stopped between a change of policy and its last session.
  stances.enforce(sessions);
  const stopUpkeep = await serveUpkeep(settings.dataDir, upkeepOf(services));
  await listen(server, settings);
  intents.resume([rewindIntent(services), forkIntent(services), ...publishingIntents(services)]);
  checkpoints.resume(sessions);
  sessions.resume();
  jobs.resume(sessions);
  services.terminals.resume();
  teams.resume(sessions);
  services.reviews.resume();
  auth.changes.subscribe(() => void sessions.enforceAuthority());
  // The last server may have stopped between a change of access and the end of that person's jobs.
  void sessions.enforceAuthority();
  const stopRetention = enforceRetention(services);

  return {
    setupLink: auth.setupLink(),
    drain(limit) {
      server.close();
      return drain.run(limit);
    },
    async close() {
      server.close();
      intents.close();
      services.reviews.close();
      await Promise.all([stopUpkeep(), stopRetention()]);
      await checkpoints.close();
      await sessions.close();
      server.closeAllConnections();
      await projects.close();
      await sandboxes.close();
      await search.close();
      await disk.close();
      database.$client.close();
      releaseDataFolder();
    },
  };
}
