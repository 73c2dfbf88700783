import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { Checkbox } from '@/components/ui/checkbox';
import { Dialog } from '@/components/ui/dialog';
import { Field, Input } from '@/components/ui/field';
import { Form } from '@/components/ui/form';
import { FormActions } from '@/components/ui/form-actions';
import { Part } from '@/components/ui/part';
import { WritingBox } from '@/components/ui/writing-box';
import type { Variable } from '@/lib/protocol/variables';

type Props = {
  before?: Variable;
  onSave: (variable: Variable & { value: string }) => Promise<unknown>;
  onClose: () => void;
};

export function VariableDialog({ before, onSave, onClose }: Props): ReactNode {
  const [draft, setDraft] = useState({ name: '', secret: true, ...before, value: before?.value ?? '' });
  const save = useMutation({
    mutationFn: () => onSave({ ...draft, name: draft.name.trim() }),
    onSuccess: onClose,
  });
  return (
    <Dialog
      title={before ? `Change ${before.name}` : 'Add a variable'}
      description="Commands get it from now on, also in sessions that are open."
      onClose={onClose}
    >
      <Form onSubmit={() => save.mutate()} focusFirst={!before}>
        {!before && (
          <Field label="Name">
            <Input
              required
              placeholder="NPM_TOKEN"
              value={draft.name}
              onValue={(name) => setDraft({ ...draft, name })}
            />
          </Field>
        )}
        <Part label="Value">
          <WritingBox
            label="Value"
            className="max-h-64 min-h-16 font-mono text-xs/5 wrap-anywhere"
            spellCheck={false}
            takesFocus={before !== undefined}
            value={draft.value}
            onValue={(value) => setDraft({ ...draft, value })}
            onSubmit={() => save.mutate()}
          />
        </Part>
        <Checkbox
          label="Secret"
          hint="Never shown here again, and masked in transcripts. Whoever can run a command in a session can still read it."
          checked={draft.secret}
          onValue={(secret) => setDraft({ ...draft, secret })}
        />
        <FormActions action="Save" submission={save} onCancel={onClose} />
      </Form>
    </Dialog>
  );
}
