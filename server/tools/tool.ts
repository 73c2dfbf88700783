import type { z } from 'zod';
import type { HiddenFiles } from '@/lib/executor/hidden';
import type { Work } from '@/lib/protocol/agents';
import type { Outgoing, PrivateHost } from '@/lib/protocol/approvals';
import type { LineRange, SeenFile } from '@/lib/protocol/attachments';
import type { InputBlock, ToolSpec } from '@/lib/protocol/content';
import type { EventPayload } from '@/lib/protocol/events';
import type { Touches } from '@/lib/protocol/permissions';
import type { FileDiff, ToolDetails } from '@/lib/protocol/tool-details';
import type { Answered, Asking } from '@/server/log/waits';
import type { Reading } from '@/server/permissions/path-forms';
import type { Executor } from '@/server/sandbox/sandbox';

/** The sandbox of the scope that an agent has at each moment. */
export interface AgentSandbox extends Executor {
  /** Keeps it from going idle until the returned function is called. */
  hold(): () => void;
  /** `onWait` is told when the command begins and ceases to wait for a person. */
  placeCommand(onWait: (waiting: boolean) => void, signal: AbortSignal): Promise<CommandPlace>;
}

/** Where and how one command runs. It stays there even if the agent's scope changes. */
export interface CommandPlace {
  id: string;
  executor: Executor;
  env?: Record<string, string>;
  /** What the model should know of what Berth did to the command, such as refusing it a host. */
  notes(): string[];
  /** Call it when the command has ended. */
  leave(): void;
}

export interface ToolContext {
  sessionId: string;
  agentId: string;
  callId: string;
  sandbox: AgentSandbox;
  root: string;
  cwd: string;
  /** The path from `touches` with symlinks resolved, or the root if there is none. It has been checked. */
  path: string;
  /** The content hash of each file as this agent last saw it, by resolved path. */
  seen: ReadonlyMap<string, string>;
  /** The parts of the file at `path` that the agent's history does not show in full. */
  unseen: LineRange[];
  /** Set if a person approved the call's preview. */
  approved?: Pick<Preview, 'baseHash' | 'outgoing'>;
  hidden: HiddenFiles;
  /** Files below `path` whose names may be shown, but whose text needs an approval that this call does not have. */
  unapproved?: HiddenFiles['patterns'];
  /** How many characters of a result the model's window has room for. A tool that pages stops there. */
  room?: number;
  /** The model is told only of the core tools and their main fields, so advice must not name others. */
  small?: boolean;
  /** What a person said to the tool's `ask`. */
  answered?: Answered;
  /** Aborts on Stop. A tool may still return what it has, if it does so promptly. */
  signal: AbortSignal;
  /** Shows live output to the people watching. */
  show: (text: string) => void;
}

export interface ToolResult {
  content: string | InputBlock[];
  isError?: boolean;
  details?: ToolDetails;
  /** The call waited for something, so repeating it is no fault. */
  polled?: boolean;
  cwd?: string;
  seen?: SeenFile;
  /** Stored in the same transaction as the result. */
  events?: EventPayload[];
}

export interface Preview {
  diff?: FileDiff;
  /** What would leave for the forge. The call must send this and nothing else. */
  outgoing?: Outgoing;
  /** Of the content that the diff starts from, where that may differ from what the agent last saw. */
  baseHash?: string;
}

export interface Tool<Input = unknown> {
  name: string;
  description: string;
  input: z.ZodType<Input>;
  /** What the model is shown of the input, where that is not derived from `input`. */
  inputSchema?: ToolSpec['input_schema'];
  /** Read-only calls in one reply run together. */
  readOnly: boolean;
  /** Agents that only research or review get it if it says so, so that no new tool is taken to be harmless. */
  suits?: Work[];
  /** The tool in few words and with few fields. A small window keeps only such tools. The other fields still work. */
  short?: { description: string; fields: Record<string, string> };
  /** Its results are instructions or decisions, which calling it again would not bring back, so none is trimmed away. */
  lasting?: boolean;
  /** It runs no command, yet needs the project's packages, so it too waits for the set-up. */
  needsSetup?: boolean;
  /** The cap on a result's text, where it differs from the usual one. */
  maxChars?: number;
  /** Decides which rules govern a call, and in which modes it asks or is refused. */
  touches(input: Input): Touches;
  /** The input for another reading of the touched path, where setting the path's field is not all it takes. */
  withPath?(input: Input, reading: Reading): Input;
  /** The change that the call would make, for its approval card. */
  preview?(input: Input, context: ToolContext): Promise<Preview>;
  /** For its approval card: whether its host may be refused whatever the answer. */
  privateHost?(input: Input): Promise<PrivateHost>;
  /** What to put to a person before the call starts. The wait outlives a restart, which a running call cannot. */
  ask?(input: Input, context: ToolContext): Asking;
  /** A thrown `ToolFailure`, `OperationFailure` or `SandboxError` becomes an error result with its message. */
  run(input: Input, context: ToolContext): Promise<ToolResult>;
  /** Stands in for `run` after a restart, for a call that had handed its work to this agent. */
  rejoin?(agentId: string, signal: AbortSignal): Promise<ToolResult>;
}

export function defineTool<Input>(tool: Tool<Input>): Tool<Input> {
  return tool;
}

/** A call that cannot be done. The message tells the model why, and what to do next. */
export class ToolFailure extends Error {}
