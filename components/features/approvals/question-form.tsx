import { type ReactNode, useId, useState } from 'react';
import { Button } from '@/components/ui/button';
import { Input } from '@/components/ui/field';
import { Form } from '@/components/ui/form';
import type { ApprovalAnswer, Question } from '@/lib/protocol/approvals';

type Choice = { picked: string[]; own: string };
type Props = { questions: Question[]; onAnswer: ((answer: ApprovalAnswer) => void) | undefined };

const NO_CHOICE: Choice = { picked: [], own: '' };

/** Without `onAnswer` the questions are only shown. */
export function QuestionForm({ questions, onAnswer }: Props): ReactNode {
  const [choices, setChoices] = useState(() => questions.map(() => NO_CHOICE));
  const answers = choices.map(({ picked, own }) => [...picked, own.trim()].filter(Boolean).join(', '));
  return (
    <Form onSubmit={() => onAnswer?.({ decision: 'allow', answers })}>
      {questions.map((question, index) => (
        <QuestionFields
          key={index}
          question={question}
          choice={choices[index] ?? NO_CHOICE}
          onChoice={(choice) => setChoices(choices.with(index, choice))}
        />
      ))}
      {onAnswer && (
        <div className="flex gap-1.5">
          <Button type="submit" variant="primary" disabled={answers.includes('')}>
            Answer
          </Button>
          <Button variant="ghost" onClick={() => onAnswer({ decision: 'deny' })}>
            Skip
          </Button>
        </div>
      )}
    </Form>
  );
}

type FieldsProps = { question: Question; choice: Choice; onChoice: (choice: Choice) => void };

function QuestionFields({ question, choice: { picked, own }, onChoice }: FieldsProps): ReactNode {
  const group = useId();
  const { header, options, multiSelect } = question;
  const toggle = (label: string): Choice => {
    if (!multiSelect) return { picked: [label], own: '' };
    return {
      picked: picked.includes(label) ? picked.filter((other) => other !== label) : [...picked, label],
      own,
    };
  };
  return (
    <fieldset className="flex min-w-0 flex-col gap-1 wrap-anywhere">
      <legend dir="auto" className="mb-1.5 text-base whitespace-pre-line">
        {header && <span className="block text-xs text-muted">{header} </span>}
        {question.question}
      </legend>
      {options.map(({ label, description }, index) => (
        <label
          key={index}
          className="flex gap-2 rounded-md border px-2.5 py-1.5 has-checked:border-accent has-checked:bg-accent-soft has-enabled:cursor-pointer"
        >
          <input
            type={multiSelect ? 'checkbox' : 'radio'}
            name={group}
            checked={picked.includes(label)}
            className="mt-0.75 size-3.5 shrink-0 accent-accent"
            onChange={() => onChoice(toggle(label))}
          />
          <span className="min-w-0">
            {label} {description && <span className="block text-xs text-muted">{description}</span>}
          </span>
        </label>
      ))}
      <Input
        aria-label="Another answer"
        placeholder="Another answer"
        maxLength={5000}
        value={own}
        onValue={(text) => onChoice({ picked: multiSelect ? picked : [], own: text })}
      />
    </fieldset>
  );
}
