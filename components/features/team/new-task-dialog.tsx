import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { api } from '@/components/platform/api';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { Checkbox } from '@/components/ui/checkbox';
import { Dialog } from '@/components/ui/dialog';
import { Field, Input } from '@/components/ui/field';
import { Form } from '@/components/ui/form';
import { FormActions } from '@/components/ui/form-actions';
import { Part } from '@/components/ui/part';
import { WritingBox } from '@/components/ui/writing-box';
import type { NewTask, Task } from '@/lib/protocol/team';
import { isOpen } from './stages';

export function NewTaskDialog({ tasks, onClose }: { tasks: Task[]; onClose: () => void }): ReactNode {
  const { sessionId } = useWorkspace();
  const [subject, setSubject] = useState('');
  const [description, setDescription] = useState('');
  const [blockedBy, setBlockedBy] = useState<string[]>([]);
  // The list holds still while the team works on.
  const [candidates] = useState(() => tasks.filter(isOpen));
  const add = useMutation({
    mutationFn: (task: NewTask) => api.post('/sessions/{id}/tasks', { id: sessionId, body: task }),
    onSuccess: onClose,
  });
  const submit = (): void => {
    if (!add.isPending) add.mutate({ subject, description, blockedBy });
  };

  return (
    <Dialog
      title="Add a task"
      description="An idle teammate claims it as soon as it waits for nothing."
      onClose={onClose}
    >
      <Form onSubmit={submit} focusFirst>
        <Field label="Subject">
          <Input required maxLength={200} value={subject} onValue={setSubject} />
        </Field>
        <Part label="Description">
          <WritingBox
            label="Description"
            placeholder="A teammate has seen none of the chat. Say what to do, and how to tell that it is done."
            className="max-h-64 min-h-24"
            value={description}
            onValue={setDescription}
            onSubmit={submit}
          />
        </Part>
        {candidates.length > 0 && (
          <fieldset className="min-w-0">
            <legend className="mb-1 font-medium">Comes after</legend>
            <div className="flex max-h-40 flex-col gap-1.5 overflow-y-auto rounded-md border p-2 wrap-anywhere [&_label]:font-normal">
              {candidates.map(({ id, subject: other }) => (
                <Checkbox
                  key={id}
                  label={`#${id} ${other}`}
                  checked={blockedBy.includes(id)}
                  onValue={(checked) =>
                    setBlockedBy(checked ? [...blockedBy, id] : blockedBy.filter((each) => each !== id))
                  }
                />
              ))}
            </div>
          </fieldset>
        )}
        <FormActions action="Add task" submission={add} onCancel={onClose} />
      </Form>
    </Dialog>
  );
}
