import { MessageCircleQuestion } from 'lucide-react';
import type { ReactNode } from 'react';
import { firstLine } from '@/components/features/chat';
import type { Description, ToolDisplay } from '@/components/platform/feature';
import { countOf } from '@/components/ui/format';
import type { Question } from '@/lib/protocol/approvals';
import type { CallApproval, ToolItem } from '@/lib/transcript/items';

export const QUESTION_TOOL: ToolDisplay = {
  icon: MessageCircleQuestion,
  verbs: ['Ask', 'Asking', 'Asked'],
  describe: describeQuestions,
  body: ({ approval }) =>
    approval?.questions && <Answers questions={approval.questions} answered={approval.answered} />,
  opens: ({ approval }) => approval?.answered !== undefined,
};

function describeQuestions({ approval }: ToolItem): Description {
  const [first, ...others] = approval?.questions ?? [];
  const subject =
    others.length > 0 ? countOf(others.length + 1, 'question') : firstLine(first?.question ?? '');
  return { subject, prose: true };
}

type AnswersProps = { questions: Question[]; answered: CallApproval['answered'] };

function Answers({ questions, answered }: AnswersProps): ReactNode {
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
