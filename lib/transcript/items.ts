import type { Author } from '@/lib/protocol/accounts';
import type { AgentLabel } from '@/lib/protocol/agents';
import type { ApprovalAnswer, Question } from '@/lib/protocol/approvals';
import type { Attachments, Mention } from '@/lib/protocol/attachments';
import type { InputBlock, Usage } from '@/lib/protocol/content';
import type { EventOf, TurnOutcome } from '@/lib/protocol/events';
import type { HookRun } from '@/lib/protocol/hooks';
import type { Decision, SessionPolicy } from '@/lib/protocol/permissions';
import type { MailHead } from '@/lib/protocol/team';
import type { ToolDetails } from '@/lib/protocol/tool-details';
import type { CommandItem, CompactionItem } from './conversation-items';
import type { ForkItem, RewindItem } from './rewind-items';

export type MessageItem = Attachments & {
  kind: 'message';
  key: string;
  messageId: string;
  text: string;
  author?: Author;
  source?: string;
  mail?: MailHead;
  mentions?: Mention[];
  checkpointId?: string;
  at: string;
};

export type TextItem = { kind: 'text'; key: string; text: string; streaming: boolean };
export type ThinkingItem = { kind: 'thinking'; key: string; text: string; streaming: boolean };

export type ToolResult = { content: InputBlock[]; isError: boolean; details?: ToolDetails };

/** The latest request that a call put to a person. */
export type CallApproval = {
  id: string;
  waiting: boolean;
  questions?: Question[];
  answered?: { answer: ApprovalAnswer; person: Author };
};

export type ToolItem = {
  kind: 'tool';
  key: string;
  /** Undefined while the model is still writing the call. */
  callId?: string;
  name: string;
  /** Whatever the model wrote, valid or not. */
  input: unknown;
  /** Stays undefined for a call that was invalid, refused or never reached. */
  startedAt?: string;
  result?: ToolResult;
  approval?: CallApproval;
  decision?: Decision;
  subagent?: Subagent;
  /** The events after its first that this row stands for. */
  laterSeqs?: readonly number[];
};

/** The agent that a call handed its work to. */
export type Subagent = AgentLabel & {
  id: string;
  task: string;
  items: readonly Item[];
  /** Of all its events. */
  seqs: readonly number[];
  usage: Usage;
  /** Below zero once it has had to report because none were left. */
  stepsLeft: number;
  retrying: boolean;
  outcome?: TurnOutcome;
};

/** Connections to one host that were decided alike during one call. */
export type NetworkItem = {
  kind: 'network';
  key: string;
  host: string;
  port: number;
  decision: Decision;
  laterSeqs: readonly number[];
};

export type StanceItem = { kind: 'stance'; key: string; stance: SessionPolicy; person?: Author };

export type NoticeItem = { kind: 'notice'; key: string; level: 'info' | 'warning'; text: string };
export type RecoveredItem = { kind: 'recovered'; key: string };
export type InterruptedItem = { kind: 'interrupted'; key: string };
export type FailedItem = { kind: 'failed'; key: string; code: string; message: string };

/** One row of the chat. An item is replaced when it changes and keeps its identity when it does not. */
export type Item =
  | MessageItem
  | CommandItem
  | CompactionItem
  | RewindItem
  | ForkItem
  | TextItem
  | ThinkingItem
  | ToolItem
  | HookItem
  | NetworkItem
  | StanceItem
  | NoticeItem
  | RecoveredItem
  | InterruptedItem
  | FailedItem;

/** Keys depend on nothing but the event, so every page of the log agrees on them. */
export function itemKey(seq: number, blockIndex = 0): string {
  return `${seq}.${blockIndex}`;
}

/** Of the event that the item began with. */
export function seqOf({ key }: Item): number {
  return Number.parseInt(key, 10);
}

/** Whether the item is only a remark on what goes on around the conversation. */
export function isAside({ kind }: Item): boolean {
  return kind === 'network' || kind === 'stance' || kind === 'command' || kind === 'hook';
}

export type HookItem = { kind: 'hook'; key: string; run: HookRun; deeds: string[] };

/** A hook that had nothing to say has no row. */
export function hookItems(run: EventOf<'hook.ran'>, key: string): HookItem[] {
  const deeds = [
    run.failure,
    run.decision === 'block' && objectionOf(run),
    run.input && 'changed the call',
    run.replacedResult && 'replaced the result',
    run.context && !run.input && 'added context',
  ].filter((deed) => typeof deed === 'string');
  return deeds.length > 0 || run.message ? [{ kind: 'hook', key, run, deeds }] : [];
}

function objectionOf({ event }: HookRun): string | undefined {
  switch (event) {
    case 'UserPromptSubmit':
      return 'kept this message from the agent';
    case 'PostToolUse':
    case 'PostToolUseFailure':
      return 'objected to the call';
    case 'Stop':
    case 'SubagentStop':
      return 'sent the agent back';
    // The call's row and the summary's row say it already, and nothing can block a start.
    case 'PreToolUse':
    case 'PreCompact':
    case 'SessionStart':
      return undefined;
  }
}
