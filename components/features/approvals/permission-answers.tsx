import { type KeyboardEvent, type ReactNode, useRef, useState } from 'react';
import { flushSync } from 'react-dom';
import { Button } from '@/components/ui/button';
import { isComposing } from '@/components/ui/composing';
import { Field, Input } from '@/components/ui/field';
import { Form } from '@/components/ui/form';
import type { Ecosystem } from '@/lib/rules/ecosystems';
import type { Answering } from './answer';
import { RegistryAnswers } from './registry-answers';

type Step = 'session' | 'project' | 'deny';
type Props = { suggested: string[]; ecosystem?: Ecosystem; maintainer: boolean; answering: Answering };

const GRANTS = {
  session: { action: 'Allow for this session', reach: 'until this session is deleted' },
  project: { action: 'Always allow', reach: 'in every session of this project' },
};

/** Allowing once takes one press. The other answers first show what goes with them. */
export function PermissionAnswers({ suggested, ecosystem, maintainer, answering }: Props): ReactNode {
  const [step, setStep] = useState<Step>();
  const [rules, setRules] = useState(suggested);
  const [reason, setReason] = useState('');
  const denyButton = useRef<HTMLButtonElement>(null);

  const back = (): void => {
    answering.reset();
    flushSync(() => setStep(undefined));
    denyButton.current?.focus();
  };
  const backOnEscape = (event: KeyboardEvent): void => {
    if (event.key !== 'Escape' || isComposing(event.nativeEvent)) return;
    // Left alone, it would stop the turn.
    event.preventDefault();
    back();
  };
  const submit = (): void => {
    if (step === 'deny') answering.mutate({ decision: 'deny', reason: reason.trim() || undefined });
    else answering.mutate({ decision: 'allow', scope: step, rules: rules.map((rule) => rule.trim()) });
  };

  if (!step) {
    return (
      <>
        <div className="flex flex-wrap gap-1.5">
          <Button variant="primary" onClick={() => answering.mutate({ decision: 'allow' })}>
            Allow once
          </Button>
          {suggested.length > 0 && <Button onClick={() => setStep('session')}>For session…</Button>}
          {suggested.length > 0 && maintainer && <Button onClick={() => setStep('project')}>Always…</Button>}
          <Button ref={denyButton} onClick={() => setStep('deny')}>
            Deny…
          </Button>
        </div>
        {ecosystem && suggested.length > 0 && (
          <RegistryAnswers ecosystem={ecosystem} maintainer={maintainer} answering={answering} />
        )}
      </>
    );
  }
  return (
    <Form focusFirst onSubmit={submit}>
      {step === 'deny' ? (
        <Field label="Reason" hint="Optional. The agent reads it and carries on.">
          <Input
            value={reason}
            onValue={setReason}
            onKeyDown={backOnEscape}
            placeholder="What should it do instead?"
          />
        </Field>
      ) : (
        <div className="flex flex-col gap-1.5">
          <p className="text-xs text-muted">
            What fits {rules.length === 1 ? 'this rule' : 'these rules'} will run unasked {GRANTS[step].reach}
            .
          </p>
          {rules.map((rule, index) => (
            <Input
              key={index}
              required
              aria-label={`Rule ${index + 1}`}
              className="font-mono text-xs"
              value={rule}
              onKeyDown={backOnEscape}
              onValue={(edited) => setRules(rules.with(index, edited))}
            />
          ))}
        </div>
      )}
      <div className="flex gap-1.5">
        <Button type="submit" variant={step === 'deny' ? 'danger' : 'primary'}>
          {step === 'deny' ? 'Deny' : GRANTS[step].action}
        </Button>
        <Button variant="ghost" onClick={back}>
          Back
        </Button>
      </div>
    </Form>
  );
}
