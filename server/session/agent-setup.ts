import { listFolder } from '@/lib/executor/files';
import type { AgentProfile } from '@/lib/protocol/agents';
import { isReadOnly, type Mode, type SessionPolicy } from '@/lib/protocol/permissions';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import type { Reminder } from '@/server/agent/agent';
import { stillTold, systemReminder } from '@/server/agent/reminders';
import type { AgentState } from '@/server/agent/state';
import { stepLimitReminder } from '@/server/agent/step-limit';
import type { Models } from '@/server/model/models';
import { Gate } from '@/server/permissions/gate';
import type { RuleBook } from '@/server/permissions/rule-book';
import { compileRule } from '@/server/permissions/rules/compile';
import { prompt } from '@/server/platform/prompts';
import type { Projects } from '@/server/projects/projects';
import type { Sandboxes } from '@/server/sandbox/sandboxes';
import type { Tool } from '@/server/tools/tool';
import type { AgentSetup } from './agent-runner';
import { agentSandbox } from './agent-sandbox';
import { callPointsOf, type Contribution } from './contribution';
import { type AgentPlace, contributionOf, type Extension, extensionsFor } from './extension';
import type { Session } from './session';
import { systemPrompt } from './system-prompt';

const MAX_NAMES = 1000;

export interface AgentServices {
  sandboxes: Sandboxes;
  projects: Projects;
  ruleBook: RuleBook;
  models: Models;
  extensions: Extension[];
}

/** Gives an agent its gate, scope, model and contributions: the session's, narrowed by its profile if it has one. */
export function setUpAgent(
  { projects, sandboxes, models, ruleBook, extensions: all }: AgentServices,
  session: Session,
  agentId: string,
  stored?: AgentProfile,
): AgentSetup {
  const extensions = extensionsFor(session.row, all);
  const profile = stored ?? extensions.map((extension) => extension.profileOfMain?.(session)).find(Boolean);
  const { workspace } = session;
  const confined = (): boolean =>
    profile !== undefined &&
    (profile.readOnly || extensions.some((extension) => extension.confines?.(session, agentId)));
  const policy = (): SessionPolicy => (confined() ? { ...session.policy, readOnly: true } : session.policy);
  const denied = profile?.deny.map((rule) => compileRule(rule, 'deny', 'repository')) ?? [];
  const gate = new Gate({
    agentId,
    log: session.log,
    waits: session.waits,
    policy,
    async rules() {
      const rules = await ruleBook.rulesFor(session.row);
      return denied.length === 0 ? rules : { ...rules, deny: [...rules.deny, ...denied] };
    },
    onRulesChange: (listener) => ruleBook.onChange(listener),
  });
  const place: AgentPlace = {
    session,
    agentId,
    profile,
    sandbox: agentSandbox({
      workspace,
      readOnly: sandboxes.get(session.row.sandboxId, 'read-only'),
      isReadOnly: () => isReadOnly(policy()),
      network: session.network,
      environment: () => environmentOf(extensions, session),
      gate,
      waitingSince: () => waitingSince(session, agentId),
    }),
    model: () =>
      extensions.reduce(
        (model, extension) => extension.wrapModel?.(model, session) ?? model,
        models.forSession(session.row, profile?.modelSize),
      ),
    gate,
    reviewSideCall(call, signal) {
      const state = { ...session.agents.viewOf(agentId).state, cwd: WORKSPACE };
      return callPointsOf(contributions, state).beforeCall(call, signal);
    },
  };
  const own: Contribution = {
    async prompt(fit) {
      const { projectId, baseCommit, branchCommit, branch, ref } = session.row;
      const repository = await projects.describe(projectId, branchCommit ?? baseCommit);
      const names = repository.names.length > 0 ? repository.names : await namesPutIn(session);
      return systemPrompt({ ...repository, names, branch, ref, backend: sandboxes.status.name }, fit);
    },
    reminders: [policyReminder(profile ? () => withoutPlanning(policy()) : policy)],
  };
  const contributions = [own, ...extensions.flatMap((extension) => contributionOf(extension, place) ?? [])];
  return {
    ...place,
    id: agentId,
    root: WORKSPACE,
    allowsStep: () => session.authority.allowsStep(),
    maxSteps: profile?.maxSteps,
    contributions: profile ? narrowed(contributions, profile) : contributions,
  };
}

/** In an empty repository, all that there is to work on was uploaded, as a task's files are. */
async function namesPutIn({ row, workspace }: Session): Promise<string[]> {
  if (!row.checkedOut) return [];
  // A sandbox that cannot start says so itself, and the model can still answer.
  const listing = await workspace
    .call(listFolder, { path: WORKSPACE, limit: MAX_NAMES })
    .catch(() => undefined);
  return (listing?.entries ?? [])
    .filter(({ name }) => name !== '.git')
    .map(({ name, kind }) => (kind === 'folder' ? `${name}/` : name));
}

/** The plan is the main agent's to propose. To the others, plan mode is a read-only workspace. */
function withoutPlanning(policy: SessionPolicy): SessionPolicy {
  return policy.mode === 'plan' ? { ...policy, mode: 'sandbox', readOnly: true } : policy;
}

function toolFilter(profile: AgentProfile): (tool: Tool) => boolean {
  const [wanted, unwanted] = [profile.tools, profile.deny].map((list) =>
    list?.map((rule) => compileRule(rule, 'deny', 'repository')),
  );
  const { work } = profile;
  return ({ name, suits = [] }) =>
    (work === undefined || suits.includes(work)) &&
    (wanted?.some((rule) => rule.namesTool(name)) ?? true) &&
    !unwanted?.some((rule) => rule.specifier === undefined && rule.namesTool(name));
}

function narrowed(contributions: Contribution[], profile: AgentProfile): Contribution[] {
  const { instructions, maxSteps, role, tools, work } = profile;
  const mayHave = toolFilter(profile);
  // Whoever chose a subagent's tools meant it to have each.
  const chosen = role === 'subagent' && (tools ?? work) !== undefined;
  return [
    ...contributions.map((piece) => ({
      ...piece,
      essential: (state: AgentState) => chosen || (piece.essential?.(state) ?? false),
      tools: async () => ((await piece.tools?.()) ?? []).filter(mayHave),
    })),
    { prompt: () => instructions, reminders: maxSteps === undefined ? [] : [stepLimitReminder(maxSteps)] },
  ];
}

export async function environmentOf(
  extensions: Extension[],
  session: Session,
): Promise<Record<string, string>> {
  const layers = await Promise.all(extensions.map(async (extension) => extension.environment?.(session)));
  return Object.fromEntries(layers.flatMap((layer) => Object.entries(layer ?? {})));
}

/** Since when this agent's turn has needed no sandbox. Commands, jobs and terminals hold theirs by themselves. */
function waitingSince({ log, agents }: Session, agentId: string): number | undefined {
  const { pending } = log.activity;
  // A connection that waits for its host is open in the sandbox.
  if (pending.length === 0 || pending.some(({ request }) => request.kind === 'network')) return undefined;
  const own = pending.findLast((approval) => approval.agentId === agentId);
  if (own) return Date.parse(own.at);
  // It waits for a subagent, which has a hold of its own.
  return [...agents.viewOf(agentId).state.openCalls.values()].some(({ delegate }) => delegate)
    ? 0
    : undefined;
}

const KIND = 'stance';

/** What the system prompt describes. */
const USUAL: SessionPolicy = { mode: 'sandbox', readOnly: false, offline: false };

const MODES: Record<Mode, string> = {
  sandbox:
    'The mode is now `sandbox`: you may edit files and run commands. Reaching a new host waits for approval.',
  default:
    'The mode is now `default`: reading runs at once, while edits and other commands may wait for approval. Make the calls as usual; Berth does the asking.',
  acceptEdits:
    'The mode is now `acceptEdits`: reading and editing run at once, while other commands may wait for ' +
    'approval. Make the calls as usual; Berth does the asking.',
  plan: prompt('plan-mode'),
  dontAsk:
    'The mode is now `dontAsk`: this session runs unattended. Whatever no rule allows, apart from reading, ' +
    'is refused, and nobody can answer questions. Do what you can, and report what you could not.',
  bypassPermissions:
    'The mode is now `bypassPermissions`: nothing but publishing waits for approval, so take the care yourself that a person would.',
};
const READ_ONLY =
  'The workspace is read-only for you, as is your home folder. Commands still run, without network, and with /tmp as scratch space.';
const OFFLINE = 'The network is switched off: no host can be reached or asked for.';

function describe({ mode, readOnly, offline }: SessionPolicy): string {
  const parts = [MODES[mode], readOnly && mode !== 'plan' && READ_ONLY, offline && OFFLINE];
  return parts.filter(Boolean).join('\n\n');
}

/** Tells the agent of the mode and scope whenever they differ from what it last heard. */
function policyReminder(policy: () => SessionPolicy): Reminder {
  return (state) => {
    const told = (stillTold(state, KIND) ?? systemReminder(KIND, describe(USUAL))).text;
    const text = describe(policy());
    return systemReminder(KIND, text).text === told ? undefined : { kind: KIND, text };
  };
}
