import { useMutation } from '@tanstack/react-query';
import { ListTodo, Plus, Search } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { api } from '@/components/platform/api';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { Banner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { Checkbox, withTick } from '@/components/ui/checkbox';
import { Dialog, Opens } from '@/components/ui/dialog';
import { EmptyState } from '@/components/ui/empty-state';
import { Input, TextField } from '@/components/ui/field';
import { Form, useFields } from '@/components/ui/form';
import { FormActions } from '@/components/ui/form-actions';
import { Loaded } from '@/components/ui/loaded';
import { Part } from '@/components/ui/part';
import { WritingBox } from '@/components/ui/writing-box';
import type { NewTask, Task } from '@/lib/protocol/team';
import { useTasks, useTeam } from './queries';
import { inWorkingOrder, isOpen, matches, progressOf, stageOf, STAGES, TaskRow } from './tasks';
import { TeamPage } from './team-page';

/** A board that fits on a screen needs no filter. */
const FILTER_FROM = 16;

export function BoardPage(): ReactNode {
  const { readOnly } = useWorkspace();
  const query = useTasks();
  const tasks = query.data ?? [];
  const nobody = useTeam().data?.teammates.every(({ shutDown }) => shutDown);
  const { done, all } = progressOf(tasks);

  const facts = all > 0 && (
    <>
      <span aria-hidden className="h-1 w-20 overflow-hidden rounded-full bg-line">
        <span
          className="block h-full bg-success transition-[width]"
          style={{ width: `${(100 * done) / all}%` }}
        />
      </span>
      {done} of {all} done
    </>
  );
  const add = !readOnly && (
    <Opens dialog={(close) => <NewTaskDialog tasks={tasks} onClose={close} />}>
      <Button size="sm" icon={Plus}>
        Add a task
      </Button>
    </Opens>
  );
  return (
    <TeamPage name="Board" facts={facts} actions={add}>
      {nobody && tasks.some(({ status }) => status === 'pending') && (
        <Banner flush>No teammate is there to take a task. Ask the lead to start one.</Banner>
      )}
      <Loaded query={query} what="tasks">
        {() =>
          tasks.length > 0 ? (
            <Board tasks={tasks} />
          ) : (
            <EmptyState icon={ListTodo} title="The board is empty">
              The lead splits a job into tasks here, and teammates claim them as they become free.
            </EmptyState>
          )
        }
      </Loaded>
    </TeamPage>
  );
}

function Board({ tasks }: { tasks: Task[] }): ReactNode {
  const [filter, setFilter] = useState('');
  const [openId, setOpenId] = useState<string>();
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const shown = inWorkingOrder(tasks).filter((task) => matches(task, filter));
  const opened = byId.get(openId ?? '');
  const goTo = (id: string): void => {
    if (!shown.some((task) => task.id === id)) setFilter('');
    setOpenId(id);
  };

  return (
    <>
      {tasks.length >= FILTER_FROM && (
        <div className="shrink-0 border-b p-2">
          <Input
            type="search"
            aria-label="Filter the tasks"
            placeholder="Filter by words, owner or #number"
            value={filter}
            onValue={setFilter}
          />
        </div>
      )}
      <div className="relative min-h-0 flex-1 scroll-pt-8 overflow-y-auto pb-4">
        {shown.length === 0 && <EmptyState icon={Search} title="No task matches" />}
        {STAGES.map((stage) => {
          const here = shown.filter((task) => stageOf(task) === stage);
          if (here.length === 0) return null;
          return (
            <div key={stage.label}>
              <h3 className="sticky top-0 z-10 bg-canvas px-4 pt-2.5 pb-1 text-xs font-medium text-muted">
                {stage.label} <span className="ml-1 font-normal tabular-nums">{here.length}</span>
              </h3>
              <ul aria-label={stage.label} className="px-2">
                {here.map((task) => (
                  <TaskRow
                    key={task.id}
                    task={task}
                    byId={byId}
                    opened={opened}
                    onToggle={() => setOpenId(task === opened ? undefined : task.id)}
                    onGoTo={goTo}
                  />
                ))}
              </ul>
            </div>
          );
        })}
      </div>
    </>
  );
}

function NewTaskDialog({ tasks, onClose }: { tasks: Task[]; onClose: () => void }): ReactNode {
  const { sessionId } = useWorkspace();
  const { values, bind } = useFields<{ subject: string; description: string; blockedBy: string[] }>({
    subject: '',
    description: '',
    blockedBy: [],
  });
  // The list holds still while the team works on.
  const [candidates] = useState(() => tasks.filter(isOpen));
  const add = useMutation({
    mutationFn: (task: NewTask) => api.post('/sessions/{id}/tasks', { id: sessionId, body: task }),
    onSuccess: onClose,
  });
  const submit = (): void => {
    if (!add.isPending) add.mutate(values);
  };

  return (
    <Dialog
      title="Add a task"
      description="An idle teammate claims it as soon as it waits for nothing."
      onClose={onClose}
    >
      <Form onSubmit={submit} focusFirst>
        <TextField label="Subject" required maxLength={200} {...bind('subject')} />
        <Part label="Description">
          <WritingBox
            label="Description"
            placeholder="A teammate has seen none of the chat. Say what to do, and how to tell that it is done."
            className="max-h-64 min-h-24"
            {...bind('description')}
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
                  checked={values.blockedBy.includes(id)}
                  onValue={(checked) => bind('blockedBy').onValue(withTick(values.blockedBy, id, checked))}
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
