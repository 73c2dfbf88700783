// One command hook, and the occasions that it is for.
import type { HookEvent } from '@/lib/protocol/hooks';
import type { JudgedCall } from '@/lib/protocol/permissions';
import { cutLine } from '@/lib/text/cut';
import { familyOf } from '@/server/permissions/call-needs';
import { judge } from '@/server/permissions/judge';
import { touchesOf } from '@/server/permissions/call-touches';
import { compileRule } from '@/server/permissions/rules/compile';

const MAX_NAME_CHARS = 200;
const LIST_OF_NAMES = /^[\w\s,|-]*$/;

export const TOOL_EVENTS: HookEvent[] = ['PreToolUse', 'PostToolUse', 'PostToolUseFailure'];

export interface Hook {
  event: HookEvent;
  /** The settings file that holds it. */
  source: string;
  matcher: string;
  /** A permission rule that the call must fit. */
  condition?: string;
  command: string;
  /** With these, no shell is used. */
  args?: string[];
  timeoutSeconds: number;
  background: boolean;
  status?: string;
}

export interface Occasion {
  event: HookEvent;
  /** What matchers test, such as a tool's name. Without it they are ignored. */
  subject?: string;
  call?: JudgedCall;
}

/** Whether it stands between the agent and something that must not happen unchecked. */
export function isGuard({ event, background }: Hook): boolean {
  return !background && (event === 'PreToolUse' || event === 'UserPromptSubmit');
}

export function nameOf({ command, args = [] }: Pick<Hook, 'command' | 'args'>): string {
  return cutLine([command, ...args].join(' ').replace(/\s+/g, ' ').trim(), MAX_NAME_CHARS);
}

/** Throws a `SyntaxError` for a broken regular expression. */
export function compileMatcher(matcher: string): (subject: string) => boolean {
  if (['', '*'].includes(matcher.trim())) return () => true;
  if (!LIST_OF_NAMES.test(matcher)) {
    const pattern = new RegExp(matcher);
    return (subject) => pattern.test(subject);
  }
  const names = matcher.split(/[|,]/).map((name) => name.trim());
  return (subject) => names.includes(subject) || (subject === 'Agent' && names.includes('Task'));
}

/** As an ask rule would: any part of a command counts, and so does a part that cannot be told. */
function meets(condition: string, call: JudgedCall): boolean {
  const rule = compileRule(condition, 'ask', 'repository');
  const concernsTool = rule.namesTool(call.tool) || rule.tool === familyOf(touchesOf(call));
  return concernsTool && judge(call, { allow: [], ask: [rule], deny: [] }).decision === 'ask';
}

/** A command that several entries name runs once. */
export function hooksFor(hooks: Hook[], { event, subject, call }: Occasion): Hook[] {
  const fitting = hooks.filter(
    (hook) =>
      hook.event === event &&
      (subject === undefined || compileMatcher(hook.matcher)(subject)) &&
      (hook.condition === undefined || (call !== undefined && meets(hook.condition, call))),
  );
  const keyed = fitting.map(
    (hook) => [JSON.stringify([hook.command, hook.args, hook.background]), hook] as const,
  );
  return [...new Map(keyed).values()];
}
