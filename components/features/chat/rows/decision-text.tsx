import type { ReactNode } from 'react';
import { MODES, withModeNames } from '@/components/platform/modes';
import type { ApprovalAnswer } from '@/lib/protocol/approvals';
import type { Decision, RuleLayer } from '@/lib/protocol/permissions';

export const RULE_OF: Record<RuleLayer, string> = {
  organisation: 'the organisation’s rule',
  project: 'the project’s rule',
  repository: 'the repository’s rule',
  session: 'the session’s rule',
};

const REACH = { once: ' once', session: ' for the session', project: ' for the project' };

/** Who or what allowed or refused something, as a sentence. `answer` is the person's, where it is known. */
export function DecisionText({
  decision,
  answer,
}: {
  decision: Decision;
  answer?: ApprovalAnswer;
}): ReactNode {
  const { outcome, by, mode, rule, layer, hook, person, reason } = decision;
  const allowed = outcome === 'allow';
  const ruleText = rule && layer && (
    <>
      {RULE_OF[layer]} <code>{rule}</code>
    </>
  );
  const verb = allowed ? 'Allowed' : 'Refused';
  switch (by) {
    case 'rule':
      return (
        <>
          {verb} by {ruleText}
        </>
      );
    case 'hook':
      return (
        <>
          {verb} by the hook <code>{hook}</code>
          {reason && <span className="line-clamp-4 whitespace-pre-wrap text-ink">{reason}</span>}
        </>
      );
    case 'mode':
      return reason ? `${verb}: ${withModeNames(reason)}` : `${verb} by the mode ${MODES[mode].label}`;
    case 'person':
      return (
        <>
          {allowed ? `Allowed${answer ? REACH[answer.scope ?? 'once'] : ''}` : 'Denied'} by {person?.name}
          {answer?.rules && (
            <>
              , as <code>{answer.rules.join(', ')}</code>
            </>
          )}
          {ruleText && <>, asked by {ruleText}</>}
          {hook && (
            <>
              , asked by the hook <code>{hook}</code>
            </>
          )}
          {reason && `: “${reason}”`}
        </>
      );
  }
}
