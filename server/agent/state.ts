import type { SeenFile } from '@/lib/protocol/attachments';
import { isToolCall, type ToolCall, type ToolSpec } from '@/lib/protocol/content';
import type { EventOf, SessionEvent } from '@/lib/protocol/events';
import type { Todo } from '@/lib/protocol/todos';
import { rewoundBy } from '@/lib/transcript/rewound';
import type { ModelMessage } from '@/server/model/model';
import { FileViews } from '@/server/tools/file-views';
import { applyToCompaction, type Compaction, noCompaction } from './compaction/compaction';
import { contentOf, History } from './history';
import { endingOf, isUnfinished } from './stop-reasons';

export interface OpenCall {
  call: ToolCall;
  started: boolean;
  /** A person has been asked about it. */
  approval?: { id: string; settled: boolean };
  /** The agent that does its work. That work is in the log, so the call outlives a restart. */
  delegate?: string;
}

/** All that an agent knows, folded from its own events. */
export interface AgentState {
  readonly history: History;
  readonly compaction: Compaction;
  configuration?: { system: string; tools: ToolSpec[]; at: string; window?: number; plainNotes?: boolean };
  /** The window for which tools were last left out. People have been told of that. */
  narrowedFor?: number;
  /** The slash command of a person's latest message, if it was one. */
  command?: string;
  inbox: EventOf<'message.queued'>[];
  turn?: { seq: number; messageIds: string[] };
  /** Whether the model has something to answer, or a reply to finish. */
  awaitsReply: boolean;
  readonly openCalls: Map<string, OpenCall>;
  readonly callIds: Set<string>;
  /** Where the history's thinking blocks come from. */
  endpoint?: string;
  modelName?: string;
  cwd: string;
  readonly seen: Map<string, string>;
  readonly views: FileViews;
  todos: Todo[];
  /** Files that the agent has seen and a person has changed since it was last told. */
  readonly editedByPeople: Set<string>;
  /** The last reminder of each kind. A summary may have replaced it since: see `stillTold`. */
  readonly reminders: Map<string, EventOf<'reminder.added'>>;
  /** Its replies in this turn. */
  steps: number;
  stepsSinceTodos: number;
  /** Whether the last reply was cut off and the model has not been told so yet. */
  cutOff: boolean;
  /** Replies in a row that did not end normally. */
  unfinishedReplies: number;
  /** The current step, and how many steps in a row have made these same calls and failed. */
  step: { calls: string; failed: boolean; crashed: boolean; polled: boolean };
  repeatedFailures: number;
  /** The latest steps since a message came or the agent waited for something. */
  pastSteps: PastStep[];
  /** Restarts of the server since the last completed step. */
  crashes: number;
  /** The seq of the last rewind of the conversation, or 0. */
  rewoundAt: number;
}

export function foldAgent(root: string, events: readonly SessionEvent[]): AgentState {
  const state: AgentState = {
    history: new History(),
    compaction: noCompaction(),
    inbox: [],
    awaitsReply: false,
    openCalls: new Map(),
    callIds: new Set(),
    cwd: root,
    seen: new Map(),
    views: new FileViews(),
    todos: [],
    editedByPeople: new Set(),
    reminders: new Map(),
    steps: 0,
    stepsSinceTodos: 0,
    cutOff: false,
    unfinishedReplies: 0,
    step: { calls: '', failed: false, crashed: false, polled: false },
    repeatedFailures: 0,
    pastSteps: [],
    crashes: 0,
    rewoundAt: 0,
  };
  const isRewound = rewoundAmong(events);
  for (const event of events) (isRewound(event.seq) ? applyRewound : applyEvent)(state, event);
  return state;
}

/** Tells the seqs that the rewinds among these events have taken out of the conversation. */
export function rewoundAmong(events: readonly SessionEvent[]): (seq: number) => boolean {
  return rewoundBy(events.filter((event) => event.type === 'session.rewound'));
}

/** Of what was rewound, only this still counts: no message is delivered twice, and no call's id is used twice. */
function applyRewound(state: AgentState, event: SessionEvent): void {
  if (event.type === 'message.queued') applyEvent(state, event);
  if (event.type === 'message.delivered') applyEvent(state, { ...event, content: [] });
  if (event.type === 'model.replied')
    for (const { id } of event.content.filter(isToolCall)) state.callIds.add(id);
}

/** A rewind changes what the earlier events mean, so after one the state is folded anew. */
export function applyEvent(state: AgentState, event: SessionEvent): void {
  applyToCompaction(state, event);
  switch (event.type) {
    case 'message.queued':
      state.inbox.push(event);
      return;
    case 'message.delivered':
      state.inbox = state.inbox.filter(({ messageId }) => messageId !== event.messageId);
      state.turn?.messageIds.push(event.messageId);
      if (event.content?.length === 0) return;
      state.history.addInput(contentOf(event));
      if (event.source === undefined) state.command = event.command;
      for (const { seen } of event.mentions ?? []) noteSeen(state, seen);
      state.awaitsReply = true;
      state.repeatedFailures = 0;
      state.pastSteps = [];
      return;
    case 'turn.started':
      state.turn = { seq: event.seq, messageIds: [] };
      state.steps = 0;
      state.unfinishedReplies = 0;
      state.crashes = 0;
      return;
    case 'turn.recovered':
      state.crashes += 1;
      state.step.crashed = true;
      return;
    case 'turn.ended':
      state.turn = undefined;
      state.awaitsReply = false;
      return;
    case 'agent.configured': {
      const { system, tools, at, window, plainNotes } = event;
      state.configuration = { system, tools, at, window, plainNotes };
      state.narrowedFor = event.leftOut?.length ? window : undefined;
      return;
    }
    case 'reminder.added':
      state.history.addInput([{ type: 'text', text: event.text }]);
      state.reminders.set(event.kind, event);
      if (event.kind === 'todos') state.stepsSinceTodos = 0;
      if (event.kind === 'cut-off') state.cutOff = false;
      if (event.kind === 'edited-files') state.editedByPeople.clear();
      return;
    case 'history.reset':
      return applyReset(state, event);
    case 'model.replied':
      return applyReply(state, event);
    case 'tool.started': {
      const open = state.openCalls.get(event.callId);
      if (open) open.started = true;
      return;
    }
    case 'agent.started': {
      const open = state.openCalls.get(event.callId ?? '');
      if (open) open.delegate = event.startedId;
      return;
    }
    case 'agent.moved':
      state.cwd = event.cwd;
      return;
    case 'approval.requested': {
      const open = event.request.kind === 'network' ? undefined : state.openCalls.get(event.request.callId);
      if (open) open.approval = { id: event.approvalId, settled: false };
      return;
    }
    case 'approval.answered':
    case 'approval.withdrawn':
      for (const { approval } of state.openCalls.values()) {
        if (approval?.id === event.approvalId) approval.settled = true;
      }
      return;
    case 'tool.finished':
      return applyResult(state, event);
    case 'todos.updated':
      state.todos = event.todos;
      state.stepsSinceTodos = 0;
      return;
    case 'files.edited':
      for (const path of event.paths) if (state.seen.has(path)) state.editedByPeople.add(path);
      return;
    case 'session.rewound':
      if (event.scope === 'files') return;
      state.rewoundAt = event.seq;
      return leaveTurn(state);
    case 'session.forked':
      // The prompt names the branch and holds the owner's instructions, and thinking is bound to the prompt.
      state.configuration = undefined;
      state.history.reset({});
      return leaveTurn(state);
    default:
      return;
  }
}

/** A checkpoint can lie in the middle of a turn, which is not taken up again. */
function leaveTurn(state: AgentState): void {
  state.turn = undefined;
  state.awaitsReply = false;
  state.compaction.wanted = undefined;
}

function applyReset(state: AgentState, event: EventOf<'history.reset'>): void {
  state.history.reset(event);
  state.views.reset(event);
  if (!event.content) return;
  // The instructions may have changed since the prompt was frozen.
  state.configuration = undefined;
  state.stepsSinceTodos = 0;
  state.cutOff = false;
  if (event.reason !== 'cleared') return;
  state.awaitsReply = false;
  state.seen.clear();
  state.editedByPeople.clear();
}

function applyReply(state: AgentState, event: EventOf<'model.replied'>): void {
  const calls = event.content.filter(isToolCall);
  state.history.addReply(event.content, event.lastingThinking);
  for (const call of calls) {
    state.openCalls.set(call.id, { call, started: false });
    state.callIds.add(call.id);
  }
  const unfinished = isUnfinished(event.stopReason);
  state.endpoint = event.endpoint;
  state.modelName = event.model;
  state.awaitsReply = calls.length > 0 || unfinished;
  state.cutOff = endingOf(event.stopReason) === 'cut';
  state.unfinishedReplies = unfinished ? state.unfinishedReplies + 1 : 0;
  state.steps += 1;
  state.stepsSinceTodos += 1;

  const signature = JSON.stringify(calls.map(({ name, input }) => [name, input]));
  if (signature !== state.step.calls) state.repeatedFailures = 0;
  state.step = { calls: signature, failed: true, crashed: false, polled: false };
  if (calls.length === 0) state.crashes = 0;
}

function applyResult(state: AgentState, event: EventOf<'tool.finished'>): void {
  if (!state.openCalls.delete(event.callId)) return;
  state.history.addResult(event.callId, event.content, event.isError);
  if (event.cwd !== undefined) state.cwd = event.cwd;
  noteSeen(state, event.seen, event.callId);
  state.step.failed &&= event.isError;
  state.step.polled ||= event.polled ?? false;
  if (state.openCalls.size > 0 || state.step.crashed) return;
  state.crashes = 0;
  state.repeatedFailures = state.step.failed ? state.repeatedFailures + 1 : 0;
  const { calls, polled } = state.step;
  state.pastSteps = polled ? [] : withStep(state.pastSteps, calls, state.history.messages.at(-1));
}

function noteSeen(state: AgentState, seen: SeenFile | undefined, callId?: string): void {
  if (!seen) return;
  state.seen.set(seen.path, seen.hash);
  state.views.add(seen, callId);
  state.editedByPeople.delete(seen.path);
}

/** The longest circle of steps that is noticed. */
const STEPS_KEPT = 8;
/** Test runners print how long they took, which is no news. */
const DURATIONS = /(?<![\d.])[\d.]+ ?m?s\b|duration_ms:? [\d.]+/g;

/** A step, and how often it has come since the last step that was new. */
interface PastStep {
  calls: string;
  results: unknown[];
  times: number;
}

/** The latest distinct steps, with this one last. */
function withStep(steps: PastStep[], calls: string, answer: ModelMessage | undefined): PastStep[] {
  const blocks = answer?.role === 'user' ? answer.content : [];
  const results = blocks.flatMap((block) => (block.type === 'tool_result' ? [block.content] : []));
  const gist = (of: unknown[]): string => JSON.stringify(of).replace(DURATIONS, '');
  const same = steps.find((step) => step.calls === calls && gist(step.results) === gist(results));
  if (same) return [...steps.filter((step) => step !== same), { ...same, times: same.times + 1 }];
  return [
    ...steps.slice(1 - STEPS_KEPT).map((step) => ({ ...step, times: 0 })),
    { calls, results, times: 1 },
  ];
}
