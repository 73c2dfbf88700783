import type { PermissionRequest } from '@/lib/protocol/approvals';
import type { JudgedCall, SessionPolicy } from '@/lib/protocol/permissions';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { cutMiddle } from '@/lib/text/cut';
import { callTo } from '@/server/permissions/host-decisions';
import { judge } from '@/server/permissions/judge';
import { requireParsable } from '@/server/permissions/rule-book';
import type { Rules } from '@/server/permissions/rules/compile';
import { verdictOf } from '@/server/permissions/verdict';
import { Refusal } from '@/server/platform/refusal';

/** Refuses rules that would leave the request asking, since their author would believe that it no longer does. */
export function requireCovering(
  added: string[],
  request: PermissionRequest,
  rules: Rules,
  policy: SessionPolicy,
): void {
  const { allow } = requireParsable({ session: { allow: added, ask: [], deny: [] } });
  const call = callOf(request);
  const verdict = verdictOf(judge(call, { ...rules, allow: [...rules.allow, ...allow] }), policy);
  if (verdict.outcome !== 'ask') return;
  const uncovered = verdict.parts.slice(0, 3).map(({ need }) => `“${cutMiddle(need.text, 200)}”`);
  const message = `${added.join(', ')} would not cover ${uncovered.join(', ')}, so nothing was allowed. Change the rule, or allow this once.`;
  throw new Refusal(400, 'rule_does_not_cover', message);
}

function callOf(request: PermissionRequest): JudgedCall {
  if (request.kind === 'tool') return { ...request, cwd: request.cwd ?? WORKSPACE };
  return callTo(request);
}
