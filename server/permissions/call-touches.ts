// What a call touches where no tool is at hand to say, as in the log.
import type { JudgedCall, Touches } from '@/lib/protocol/permissions';
import { expanded, PATH_FIELDS, splitGlob } from './path-forms';

type Field = (name: string) => string | undefined;

const pathIn = (field: Field): string => PATH_FIELDS.map(field).find((value) => value !== undefined) ?? '.';
const each = (names: string, read: (field: Field) => Touches): [string, typeof read][] =>
  names.split(/\s+/).map((name) => [name, read]);

/** Part of the log's format, so it never changes: calls of these are stored without what they touch, and all others with it. */
const BY_NAME = new Map([
  ...each('Read Grep LS Diagnostics', (field) => ({ reads: pathIn(field) })),
  ...each('Glob', (field) => ({ reads: splitGlob(expanded(field('pattern') ?? ''), pathIn(field)).folder })),
  ...each('Edit Write MultiEdit NotebookEdit', (field) => ({ writes: pathIn(field) })),
  ...each('Bash', (field) => ({ command: field('command') ?? '' })),
  ...each('WebFetch', (field) => ({ url: field('url') ?? '' })),
  ...each('WebSearch', () => ({ reaches: 'internet' })),
  ...each('ExecuteCode', () => ({ reaches: 'sandbox' })),
  ...each('Agent', (field) => ({
    reaches: 'session',
    argument: field('subagent_type') ?? 'general-purpose',
  })),
  ...each('Skill', (field) => ({
    reaches: 'session',
    argument: [field('skill'), field('args')].filter(Boolean).join(' '),
  })),
  ...each(
    `BashOutput KillShell TodoWrite Compact AskUserQuestion ExitPlanMode ReadDiff SubmitReview TaskCreate TaskUpdate
    TaskGet TaskList SendMessage SpawnTeammate RequestShutdown AnswerShutdown SubmitPlan AnswerPlan`,
    () => ({ reaches: 'session' }),
  ),
]);

/** One of the call's top-level inputs, as text. */
export function inputField({ input }: Pick<JudgedCall, 'input'>, name: string): string | undefined {
  const value: unknown = Object.getOwnPropertyDescriptor(input ?? {}, name)?.value;
  return typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean'
    ? String(value)
    : undefined;
}

/** What its tool declared, or else what its name tells. An unknown tool may do anything where it runs. */
export function touchesOf(call: JudgedCall): Touches {
  if (call.touches) return call.touches;
  if (call.remote !== undefined) return { remote: call.remote };
  return BY_NAME.get(call.tool)?.((name) => inputField(call, name)) ?? { reaches: 'sandbox' };
}

/** Whether the call runs code in the sandbox. A local MCP server is a program of its own, and gets no code from the call. */
export function runsCode(tool: string, touches: Touches): boolean {
  if ('command' in touches) return true;
  return 'reaches' in touches && touches.reaches === 'sandbox' && !tool.startsWith('mcp__');
}
