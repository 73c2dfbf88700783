import type { PermissionRequest } from '@/lib/protocol/approvals';
import type { JudgedCall, Stance } from '@/lib/protocol/permissions';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { cutMiddle } from '@/lib/text/cut';
import { Refusal } from '@/server/platform/refusal';
import { callTo } from './host-decisions';
import { judge } from './judge';
import { requireParsable } from './rule-book';
import type { Rules } from './rules/compile';
import { verdictOf } from './verdict';

/** Refuses rules that would leave the request asking, since their author would believe that it no longer does. */
export function requireCovering(
  added: string[],
  request: PermissionRequest,
  rules: Rules,
  stance: Stance,
): void {
  const { allow } = requireParsable({ session: { allow: added, ask: [], deny: [] } });
  const call = callOf(request);
  const verdict = verdictOf(judge(call, { ...rules, allow: [...rules.allow, ...allow] }), stance);
  if (verdict.outcome !== 'ask') return;
  const uncovered = verdict.parts.slice(0, 3).map(({ need }) => `“${cutMiddle(need.text, 200)}”`);
  const message = `${added.join(', ')} would not cover ${uncovered.join(', ')}, so nothing was allowed. Change the rule, or allow this once.`;
  throw new Refusal(400, 'rule_does_not_cover', message);
}

function callOf(request: PermissionRequest): JudgedCall {
  if (request.kind === 'tool') return { ...request, cwd: request.cwd ?? WORKSPACE };
  return callTo(request);
}
