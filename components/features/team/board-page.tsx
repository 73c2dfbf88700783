import { ListTodo, Plus, Search } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { Banner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { EmptyState } from '@/components/ui/empty-state';
import { Input } from '@/components/ui/field';
import { Loaded } from '@/components/ui/loaded';
import type { Task } from '@/lib/protocol/team';
import { NewTaskDialog } from './new-task-dialog';
import { useTasks, useTeam } from './queries';
import { inWorkingOrder, matches, progressOf, stageOf, STAGES } from './stages';
import { TaskRow } from './task-row';
import { TeamPage } from './team-page';

/** A board that fits on a screen needs no filter. */
const FILTER_FROM = 16;

export function BoardPage(): ReactNode {
  const { readOnly } = useWorkspace();
  const query = useTasks();
  const tasks = query.data ?? [];
  const nobody = useTeam().data?.teammates.every(({ shutDown }) => shutDown);
  const [adding, setAdding] = useState(false);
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
    <Button size="sm" icon={Plus} onClick={() => setAdding(true)}>
      Add a task
    </Button>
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
      {adding && <NewTaskDialog tasks={tasks} onClose={() => setAdding(false)} />}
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
