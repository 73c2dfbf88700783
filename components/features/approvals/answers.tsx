// The calls that put something to a person.
import type { ReactNode } from 'react';
import { Markdown } from '@/components/content/markdown';
import { Link } from '@/components/platform/link';
import { useLiveSession } from '@/components/platform/session/session';
import { keyboardScrollable } from '@/components/ui/keyboard-scrollable';
import type { Question } from '@/lib/protocol/approvals';
import type { CallApproval } from '@/lib/transcript/items';

type AnswersProps = { questions: Question[]; answered: CallApproval['answered'] };

export function Answers({ questions, answered }: AnswersProps): ReactNode {
  const { decision, answers, reason } = answered?.answer ?? {};
  const given = decision === 'allow' ? answers : undefined;
  return (
    <div className="flex flex-col gap-1.5 px-2.5 py-1.5 wrap-anywhere">
      {questions.map(({ question }, index) => (
        <dl key={index} dir="auto">
          <dt className="text-muted">{question}</dt>
          <dd>{given?.[index]}</dd>
        </dl>
      ))}
      {answered && (
        <p className="text-xs text-muted">
          {given ? 'Answered' : 'Skipped'} by {answered.person.name}
          {reason && `: “${reason}”`}
        </p>
      )}
    </div>
  );
}

/** The plan as the agent proposed it. Reviewers' edits are on the plan's page. */
export function ProposedPlan({ text }: { text: string }): ReactNode {
  const sessionId = useLiveSession((view) => view.state?.id);
  return (
    <>
      <div ref={keyboardScrollable} className="max-h-96 overflow-y-auto px-3 py-2">
        <Markdown text={text} streaming={false} />
      </div>
      {sessionId && (
        <Link
          href={`/sessions/${sessionId}/plan`}
          className="block px-3 py-1 text-xs text-accent -outline-offset-2 hover:bg-hover"
        >
          Open the plan’s page
        </Link>
      )}
    </>
  );
}
