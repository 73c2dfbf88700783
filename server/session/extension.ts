// How a feature takes part in sessions without the loop or the runner knowing of it.
import type { AgentProfile } from '@/lib/protocol/agents';
import { parseMcpName } from '@/lib/protocol/mcp';
import type { Promised } from '@/server/agent/agent';
import type { SessionRow } from '@/server/db/sessions';
import type { Model } from '@/server/model/model';
import type { Gate } from '@/server/permissions/gate';
import { type DeclaredTool, nameOf } from '@/server/permissions/tool-catalogue';
import type { AgentSandbox } from '@/server/tools/tool';
import type { Review, ValidCall } from '@/server/tools/tool-runner';
import { type Contribution, repeated } from './contribution';
import type { Session } from './session';

/** Extensions take their turns by stage, wherever several see one message, call, result or model. */
const STAGES = [
  // Nearest to the model, so that no wait is counted as the model's.
  'measure',
  // May keep a call or a request from starting, before anything is done for it.
  'hold',
  // Saves the workspace before a command or a hook can change it.
  'checkpoint',
  'basics',
  // Turns a command into its text, so that the later stages see what the model will get.
  'expand',
  // Adds to a message what came with it, and whom it is from.
  'annotate',
  'tools',
  // Tells the agent how to work here: instructions, skills, subagents and the plan.
  'brief',
  // What the project is set up with, which a call may have to wait for.
  'project',
  // A repository's hooks see a message or a call as all the others left it.
  'hooks',
  // Last, so that its variables win and it masks all that the others added to a result.
  'secrets',
] as const;

export interface Extension {
  /** No two have the same. Within a stage it settles the order, so that every server builds the same request. */
  readonly name: string;
  readonly stage: (typeof STAGES)[number];
  /** It runs the workspace's code unasked, or gives that code a secret, so it stays out of an untrusted session. */
  readonly needsTrust?: boolean;
  /** All that `contribute` may give, so that rules know them. Giving another is an error, unless it is an MCP server's. */
  readonly tools?: readonly DeclaredTool[];
  /** Called when a session enters memory. What it returns is called when the session leaves. */
  attach?(session: Session): (() => void) | undefined;
  /** Files that a new workspace gets before its checkout. */
  readonly seed?: {
    /** Whether a session of the project is likely to get any. */
    has(projectId: string): boolean;
    /** Safe to repeat. Gives a line for each thing that went wrong, since a workspace can do without them. */
    copy(row: SessionRow): Promise<string[]>;
    /** Likewise, after the checkout. */
    tidy(row: SessionRow): Promise<string[]>;
  };
  /** The session is being deleted. If this fails, it stays listed and can be deleted again. */
  forget?(row: SessionRow): Promise<void>;
  /** Variables for all that the session's agents run. Asked for each command; a later stage's win. */
  environment?(session: Session): Promised<Record<string, string>>;
  /** Whether this agent is kept in the read-only scope for now, whatever the mode. Asked often. */
  confines?(session: Session, agentId: string): boolean;
  /** Narrows the main agent, as a subagent is narrowed. */
  profileOfMain?(session: Session): AgentProfile | undefined;
  /** Stands between an agent and its model. A later stage's wraps an earlier one's. */
  wrapModel?(model: Model, session: Session): Model;
  /** Called once for each agent that a session loads. */
  contribute?(place: AgentPlace): Contribution;
}

/** Where one agent works. */
export interface AgentPlace {
  session: Session;
  agentId: string;
  /** The main agent usually has none. A subagent's has its `role` and `type`. */
  profile?: AgentProfile;
  sandbox: AgentSandbox;
  /** Its `policy` is this agent's, which may be narrower than the session's. */
  gate: Gate;
  model: () => Model;
  /** What the contributions' `beforeCall` makes of a call that no reply holds, which runs from the workspace's root. */
  reviewSideCall: (call: ValidCall, signal: AbortSignal) => Promise<Review>;
}

/** In the order in which they take their turns, whatever order they come in. */
export function byStage(extensions: readonly Extension[]): Extension[] {
  const twice = repeated(extensions.map(({ name }) => name));
  if (twice) throw new Error(`Two extensions are named ${twice}.`);
  return extensions.toSorted(
    (one, other) =>
      STAGES.indexOf(one.stage) - STAGES.indexOf(other.stage) || (one.name < other.name ? -1 : 1),
  );
}

/** Those that take part in this session. */
export function extensionsFor({ trusted }: SessionRow, extensions: readonly Extension[]): Extension[] {
  return extensions.filter(({ needsTrust }) => trusted || !needsTrust);
}

/** What the extension gives this agent, held to the tools that it declares. */
export function contributionOf(extension: Extension, place: AgentPlace): Contribution | undefined {
  const contribution = extension.contribute?.(place);
  if (!contribution?.tools) return contribution;
  const declared = new Set(extension.tools?.map(nameOf));
  return {
    ...contribution,
    async tools() {
      const tools = (await contribution.tools?.()) ?? [];
      const stray = tools.find(({ name }) => !declared.has(name) && !parseMcpName(name));
      if (stray) throw new Error(`The extension ${extension.name} must declare ${stray.name} in its tools.`);
      return tools;
    },
  };
}
