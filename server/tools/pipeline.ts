import { OperationFailure } from '@/lib/executor/operation';
import { type InputBlock, textOf, type ToolCall } from '@/lib/protocol/content';
import { messageOf } from '@/lib/protocol/errors';
import { cutLine, cutMiddle } from '@/lib/text/cut';
import { orAbort } from '@/server/platform/abort';
import { logger } from '@/server/platform/logger';
import { SandboxError } from '@/server/sandbox/sandbox';
import { admit, type ReviewedCall } from './admit';
import { ignoredFields } from './lenient';
import { locate } from './locate';
import { type Tool, ToolFailure, type ToolResult } from './tool';
import type { ToolRunner, ValidCall } from './tool-runner';
import { validateCall } from './validate';
import { noted } from './wording';

export const MAX_RESULT_CHARS = 40_000;
const MAX_CALLS_AT_ONCE = 10;
/** How long a running tool has, after Stop, to return what it has. */
const STOP_GRACE_MS = 5000;

/** Runs a reply's calls: neighbouring read-only ones together, the others in order. */
export async function runCalls(calls: ToolCall[], runner: ToolRunner, signal: AbortSignal): Promise<void> {
  const replyCallIds = calls.map(({ id }) => id);
  for (const batch of batches(calls, runner.tools)) {
    if (signal.aborted) return;
    await Promise.all(batch.map((call) => runCall(call, replyCallIds, runner, signal)));
  }
}

function batches(calls: ToolCall[], tools: readonly Tool[]): ToolCall[][] {
  const groups: ToolCall[][] = [];
  let readers: ToolCall[] | undefined;
  for (const call of calls) {
    const readOnly = tools.find(({ name }) => name === call.name)?.readOnly;
    if (readOnly && readers && readers.length < MAX_CALLS_AT_ONCE) {
      readers.push(call);
      continue;
    }
    const group = [call];
    groups.push(group);
    readers = readOnly ? group : undefined;
  }
  return groups;
}

/** The one path of every call. A call that the signal cut short stays open, for the turn to close. */
async function runCall(
  call: ToolCall,
  replyCallIds: string[],
  runner: ToolRunner,
  signal: AbortSignal,
): Promise<void> {
  const identity = { callId: call.id, name: call.name };
  const notes: string[] = [];
  let result: ToolResult;
  let started: ValidCall | undefined;
  try {
    const reviewed = await prepare(call, notes, runner, signal);
    const { tool, input } = reviewed;
    const delegate = runner.delegateOf?.(call.id);
    let running = delegate ? tool.rejoin?.(delegate, signal) : undefined;
    if (!running) {
      const { context, refusal, ...judgedUse } = await admit(reviewed, replyCallIds, runner, signal);
      signal.throwIfAborted();
      if (refusal !== undefined) {
        const content: InputBlock[] = [{ type: 'text', text: refusal }];
        return runner.record(
          { type: 'tool.refused', ...identity, ...judgedUse },
          { type: 'tool.finished', ...identity, content, isError: true },
        );
      }
      await runner.recordSoon([{ type: 'tool.started', ...identity, ...judgedUse }], signal);
      running = tool.run(input, context);
    }
    started = reviewed;
    result = await withGrace(running, signal);
  } catch (error) {
    if (signal.aborted) return;
    result = { content: explain(error, call), isError: true };
  }

  const own = result;
  if (started && runner.afterCall && !signal.aborted)
    result = await runner.afterCall(started, result, signal);
  const maxChars = started?.tool.maxChars ?? MAX_RESULT_CHARS;
  const { content, isError = false, events = [], ...effects } = noted(result, ...notes);
  const finished = { ...identity, content: capped(content, maxChars), isError, ...effects };
  if (finished.seen && !stillShows(own, finished.content))
    finished.seen = { ...finished.seen, unseen: undefined };
  // A tool's own events follow from the state that it has just seen.
  if (events.length > 0) runner.record({ type: 'tool.finished', ...finished }, ...events);
  else await runner.recordSoon([{ type: 'tool.finished', ...finished }]);
}

/** Hooks see a call again if its path turns out to mean another place than it names. Adds to `notes`. */
async function prepare(
  call: ToolCall,
  notes: string[],
  runner: ToolRunner,
  signal: AbortSignal,
): Promise<ReviewedCall> {
  const valid = { callId: call.id, ...validateCall(call, runner.tools) };
  notes.push(...noteIgnored(valid, call.input));
  // It was reviewed before the restart.
  if (runner.delegateOf?.(call.id)) return valid;

  const reviewed = await review(call, valid, runner, signal);
  const located = locate(reviewed, runner, signal);
  // A failure is for the gate to meet, which takes down the call's card.
  const { corrected } = (await located.catch(() => undefined)) ?? {};
  if (!corrected) return { ...reviewed, located };
  notes.push(corrected.note);
  return review(call, { ...valid, input: corrected.input }, runner, signal);
}

async function review(
  call: ToolCall,
  valid: ValidCall,
  runner: ToolRunner,
  signal: AbortSignal,
): Promise<ReviewedCall> {
  const { rewrite, opinion } = (await runner.beforeCall?.(valid, signal)) ?? {};
  if (!rewrite) return { ...valid, opinion };
  try {
    return { ...valid, ...validateCall({ ...call, input: rewrite.input }, runner.tools), opinion };
  } catch (error) {
    throw new ToolFailure(`The input was rewritten by ${rewrite.by}. ${messageOf(error)}`);
  }
}

/** Names the fields that the tool has no use for. A change that would differ with one of them is not made. */
function noteIgnored({ tool, input }: ValidCall, sent: unknown): string[] {
  const ignored = ignoredFields(tool.input, sent);
  if (ignored.length === 0) return [];
  const names = cutLine(ignored.map(({ name }) => name).join(', '), 300);
  const changes = !tool.readOnly && !('reaches' in tool.touches(input));
  if (changes && ignored.some(({ matters }) => matters))
    throw new ToolFailure(`${tool.name} did not run, because it does not take: ${names}.`);
  return [`Ignored, since ${tool.name} does not take it: ${names}.`];
}

async function withGrace(running: Promise<ToolResult>, signal: AbortSignal): Promise<ToolResult> {
  try {
    return await orAbort(running, signal);
  } catch (error) {
    if (!signal.aborted) throw error;
    return orAbort(running, AbortSignal.timeout(STOP_GRACE_MS));
  }
}

function explain(error: unknown, call: ToolCall): string {
  if (error instanceof ToolFailure || error instanceof OperationFailure) return error.message;
  if (error instanceof SandboxError) return `${call.name} could not be completed. ${error.message}`;
  logger.error({ err: error, tool: call.name }, 'A tool failed unexpectedly');
  return `${call.name} failed inside Berth: ${messageOf(error)}`;
}

/** Whether the lines that a tool read have got past the hooks and the cap. */
function stillShows({ content, details }: ToolResult, final: InputBlock[]): boolean {
  return details?.kind !== 'read' || textOf(final).includes(textOf(content));
}

function capped(content: ToolResult['content'], maxChars: number): InputBlock[] {
  const blocks: InputBlock[] = typeof content === 'string' ? [{ type: 'text', text: content }] : content;
  const total = blocks.reduce((sum, block) => sum + (block.type === 'text' ? block.text.length : 0), 0);
  if (total <= maxChars) return blocks;
  return blocks.map((block) =>
    block.type === 'text'
      ? { type: 'text', text: cutMiddle(block.text, Math.floor((block.text.length / total) * maxChars)) }
      : block,
  );
}
