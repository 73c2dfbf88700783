// PreToolUse, PostToolUse and PostToolUseFailure.
import { posix } from 'node:path';
import { z } from 'zod';
import { readLines } from '@/lib/executor/text';
import { type InputBlock, inputBlock, textOf } from '@/lib/protocol/content';
import type { HookEvent, HookRun } from '@/lib/protocol/hooks';
import { cutMiddle } from '@/lib/text/cut';
import type { Opinion } from '@/server/permissions/opinion';
import type { Contribution, Turn } from '@/server/session/contribution';
import { asJudged } from '@/server/tools/admit';
import type { ToolResult } from '@/server/tools/tool';
import type { Review, ValidCall } from '@/server/tools/tool-runner';
import { withNotes } from '@/server/tools/wording';
import { hooksFor, type Occasion } from './hook';
import { type HookRunner, type Run, toEvent } from './hook-runner';

const MAX_TOLD_INPUT_CHARS = 2000;

export function callHooks(runner: HookRunner): Contribution {
  const occasionOf = (event: HookEvent, call: ValidCall, { state }: Turn): Occasion => ({
    event,
    subject: call.tool.name,
    call: asJudged(call, state.cwd),
  });
  const inputOf = ({ callId, tool, input }: ValidCall, { state }: Turn): Record<string, unknown> => ({
    tool_name: tool.name,
    tool_input: toolInput(input, state.cwd),
    tool_use_id: callId,
  });

  return {
    async beforeCall(call, turn) {
      const { callId } = call;
      const open = turn.state.openCalls.get(callId);
      // After a restart, a card's answer must cover exactly what the card showed, so no hook is asked again.
      if (open?.approval || open?.started)
        return reviewOf(
          runner.runsAfter(runner.last('model.replied')).filter((run) => run.callId === callId),
        );

      const all = await runner.hooks();
      if (all.length === 0) return undefined;
      // A command's shell lines come before the turn's first reply, and an earlier turn's halt is not theirs.
      const since = Math.max(runner.last('model.replied'), runner.last('turn.started'));
      const halting = runner.runsAfter(since).find(({ halt }) => halt);
      if (halting) return reviewOf([halting]);
      const hooks = hooksFor(all, occasionOf('PreToolUse', call, turn));
      if (hooks.length === 0) return undefined;

      const runs = await runner.run(hooks, { input: inputOf(call, turn) }, turn, callId);
      const rewriter = runs.some(blocks) ? undefined : runs.findLast(({ input }) => input);
      const settled = runs.map((run) =>
        run === rewriter ? { ...run, context: withRewrite(run, call) } : { ...run, input: undefined },
      );
      runner.record(...settled.map(toEvent));
      return reviewOf(settled);
    },

    async afterCall(call, result, turn) {
      const hooks = await runner.hooksFor(
        occasionOf(result.isError ? 'PostToolUseFailure' : 'PostToolUse', call, turn),
      );
      if (hooks.length === 0) return result;
      const own = result.isError
        ? { error: textOf(result.content), is_interrupt: false }
        : { tool_response: toolResponse(call.tool.name, result) };
      const runs = await runner.run(hooks, { input: { ...inputOf(call, turn), ...own } }, turn, call.callId);
      const replacer = runs.findLast((run) => run.result !== undefined);
      runner.record(...runs.map((run) => toEvent({ ...run, replacedResult: run === replacer || undefined })));
      const given = replacer ? { ...result, content: contentOf(replacer.result) } : result;
      const changed = runs.length > 0 && (await changedSince(result, runner, turn));
      return changed
        ? {
            ...given,
            content: withNotes(
              textOf(given.content),
              'A hook then changed this file, as a formatter does. Your next old_string must match what it holds now.',
            ),
          }
        : given;
    },
  };
}

const blocks = ({ decision, halt }: HookRun): boolean => decision === 'block' || halt !== undefined;

/** The strictest word holds. A hook's allow is of the input that it saw or wrote, so another's rewrite voids it. */
export function reviewOf(runs: HookRun[]): Review {
  const rewriter = runs.findLast(({ input }) => input);
  const asking = runs.filter(({ decision }) => decision === 'ask');
  const opinion = (outcome: Opinion['outcome'], run: HookRun | undefined): Opinion | undefined =>
    run && { outcome, hook: run.hook, reason: run.halt ?? run.reason, failure: run.failure };
  return {
    rewrite: rewriter && { input: rewriter.input, by: `the hook \`${rewriter.hook}\`` },
    opinion:
      opinion('deny', runs.find(blocks)) ??
      opinion('ask', asking.find(({ failure }) => failure) ?? asking[0]) ??
      opinion(
        'allow',
        (rewriter ? [rewriter] : runs).find(({ decision }) => decision === 'allow'),
      ),
  };
}

/** The history keeps the model's own input, so it is told what took its place. */
function withRewrite({ context, input }: Run, { tool }: ValidCall): string {
  const fields = Object.entries(input ?? {}).map(
    ([name, value]) => `${name}: ${typeof value === 'string' ? value : JSON.stringify(value)}`,
  );
  const told = `The ${tool.name} call was changed to:\n\n${cutMiddle(fields.join('\n'), MAX_TOLD_INPUT_CHARS)}`;
  return context ? `${told}\n\n${context}` : told;
}

/** Whether the file that a call wrote is no longer what it wrote. Knowing saves the agent a refused edit. */
async function changedSince(
  { seen, details }: ToolResult,
  { place }: HookRunner,
  { signal }: Turn,
): Promise<boolean> {
  if (!seen || details?.kind !== 'diff') return false;
  const window = { firstLine: 1, maxLines: 1, maxLineChars: 1, maxChars: 1 };
  const now = await place.sandbox
    .call(readLines, { path: seen.path, ...window }, { signal })
    .catch(() => undefined);
  return now !== undefined && now.hash !== seen.hash;
}

// Calls and results in the shapes that scripts written for Claude Code expect. Pure.

const PATH_FIELDS = ['file_path', 'notebook_path'];

/** Paths are absolute and normal, so that no other spelling gets past a script's test. */
function toolInput(input: unknown, cwd: string): Record<string, unknown> {
  const fields = Object.entries(input ?? {}).map(([name, value]) => [
    name,
    PATH_FIELDS.includes(name) && typeof value === 'string' ? posix.resolve(cwd, value) : value,
  ]);
  return Object.fromEntries(fields);
}

function toolResponse(tool: string, result: ToolResult): unknown {
  const { details } = result;
  const content = textOf(result.content);
  if (tool.startsWith('mcp__')) return [{ type: 'text', text: content }];
  // A command's two streams are captured together.
  if (tool === 'Bash') return { stdout: content, stderr: '', interrupted: false, isImage: false };
  if (details?.kind === 'diff')
    return { type: details.created ? 'create' : 'update', filePath: details.path, success: true };
  if (details?.kind !== 'read') return { content };
  return {
    type: 'text',
    file: { filePath: details.path, content, startLine: details.startLine, numLines: details.lineCount },
  };
}

const textBlocks = z.array(inputBlock).transform((blocks) => blocks.filter(({ type }) => type === 'text'));
const replacement = z.union([
  z.string(),
  textBlocks,
  z
    .object({ stdout: z.string(), stderr: z.string().optional() })
    .transform(({ stdout, stderr }) => [stdout, stderr].filter(Boolean).join('\n')),
  z.object({ file: z.object({ content: z.string() }) }).transform(({ file }) => file.content),
  z.object({ content: z.union([z.string(), textBlocks]) }).transform(({ content }) => content),
]);

/** The other way: what the model gets of a response that a hook gave. */
function contentOf(response: unknown): string | InputBlock[] {
  return replacement.safeParse(response).data ?? JSON.stringify(response);
}
