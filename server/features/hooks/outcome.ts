// What a hook's exit code and output mean, by Claude Code's conventions. Pure.
import { z } from 'zod';
import { messageOf } from '@/lib/protocol/errors';
import type { HookEvent, HookRun } from '@/lib/protocol/hooks';
import { cutMiddle } from '@/lib/text/cut';
import { checked } from '@/server/session/agent-files/problem';
import type { Exit } from './execute';

const BLOCKING_CODE = 2;
const MAX_TEXT_CHARS = 10_000;
/** Python and dash also exit with 2 when they cannot find their script. */
const MISSING_SCRIPT = /^\S+: (can't open file .*No such file|0: (cannot|Can't) open )/;
const PRINTS_CONTEXT: HookEvent[] = ['SessionStart', 'UserPromptSubmit'];
/** Berth cannot put a call off until a later run, so `defer` puts it to a person. */
const DECISIONS = {
  allow: 'allow',
  approve: 'allow',
  ask: 'ask',
  defer: 'ask',
  deny: 'block',
  block: 'block',
} as const;

export type Outcome = Omit<HookRun, 'event' | 'hook' | 'durationMs' | 'callId'> & {
  /** Replaces the call's result. */
  result?: unknown;
};

const answer = z.object({
  continue: z.boolean().nullish(),
  stopReason: z.string().nullish(),
  systemMessage: z.string().nullish(),
  decision: z.enum(['approve', 'allow', 'deny', 'block']).nullish(),
  reason: z.string().nullish(),
  hookSpecificOutput: z
    .object({
      additionalContext: z.string().nullish(),
      permissionDecision: z.enum(['allow', 'ask', 'defer', 'deny']).nullish(),
      permissionDecisionReason: z.string().nullish(),
      updatedInput: z.record(z.string(), z.unknown()).nullish(),
      updatedToolOutput: z.unknown().optional(),
      updatedMCPToolOutput: z.unknown().optional(),
    })
    .nullish(),
});

const tidy = (text: string | null | undefined): string | undefined =>
  cutMiddle(text?.trim() ?? '', MAX_TEXT_CHARS) || undefined;

export function outcomeOf(event: HookEvent, exit: Exit): Outcome {
  const stderr = tidy(exit.stderr);
  if ('failure' in exit) return { failure: exit.failure, stderr };
  const { code } = exit;
  const stdout = exit.stdout.trim();
  const said = stdout.startsWith('{') ? readAnswer(event, stdout) : undefined;

  if (code === BLOCKING_CODE && MISSING_SCRIPT.test(exit.stderr))
    return { failure: 'could not find its script', stderr };
  if (code === BLOCKING_CODE && event !== 'SessionStart') {
    const { context, message, halt, decision, reason } = said ?? {};
    return { context, message, halt, decision: 'block', reason: (decision === 'block' && reason) || stderr };
  }
  if (said && (code === 0 || (!said.failure && Object.values(said).some(Boolean)))) return said;
  if (code !== 0) return { failure: `exited with code ${code}`, stderr };
  return PRINTS_CONTEXT.includes(event) ? { context: tidy(stdout) } : {};
}

/**
 * A guard that failed has checked nothing, so a person decides in its place. Code 1 without a complaint is no failure
 * of that kind: it is how `grep -q secret && exit 2` ends when all is well.
 */
export function guardOutcomeOf(event: HookEvent, exit: Exit): Outcome {
  const outcome = outcomeOf(event, exit);
  const { failure, stderr } = outcome;
  if (!failure || ('code' in exit && exit.code === 1 && !stderr)) return outcome;
  return event === 'PreToolUse'
    ? { ...outcome, decision: 'ask', reason: `It ${failure}, so it has not checked this call.` }
    : {
        ...outcome,
        decision: 'block',
        reason: `It ${failure}. To go on unchecked, send the same message again.`,
      };
}

function readAnswer(event: HookEvent, stdout: string): Outcome {
  let json: z.infer<typeof answer>;
  try {
    json = checked(answer, JSON.parse(stdout));
  } catch (error) {
    return { failure: 'printed JSON that Berth cannot use', stderr: tidy(`${messageOf(error)}\n${stdout}`) };
  }
  const own = json.hookSpecificOutput ?? {};
  const common = {
    context: tidy(own.additionalContext),
    message: tidy(json.systemMessage),
    halt: json.continue === false ? (tidy(json.stopReason) ?? 'It gave no reason.') : undefined,
  };
  const word = (event === 'PreToolUse' && own.permissionDecision) || json.decision;
  const decision = word ? DECISIONS[word] : undefined;
  const reason = decision && tidy(own.permissionDecisionReason ?? json.reason);
  if (event === 'PreToolUse') {
    return {
      ...common,
      decision,
      reason,
      input: decision === 'block' ? undefined : (own.updatedInput ?? undefined),
    };
  }
  const result =
    event === 'PostToolUse' ? (own.updatedToolOutput ?? own.updatedMCPToolOutput ?? undefined) : undefined;
  return { ...common, result, ...(decision === 'block' && event !== 'SessionStart' && { decision, reason }) };
}
