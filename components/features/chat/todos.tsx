import { clsx } from 'clsx';
import { Circle, CircleCheck, CircleDot, ListChecks } from 'lucide-react';
import type { ReactNode } from 'react';
import { FoldPanel } from '@/components/content/fold-panel';
import { useSession } from '@/components/platform/session/session';
import { keyboardScrollable } from '@/components/ui/keyboard-scrollable';
import type { Todo } from '@/lib/protocol/todos';

const STATUSES = {
  pending: { Icon: Circle, label: 'To do', mark: 'text-muted', text: '' },
  in_progress: { Icon: CircleDot, label: 'In progress', mark: 'text-accent', text: 'font-medium' },
  completed: { Icon: CircleCheck, label: 'Done', mark: 'text-success', text: 'text-muted line-through' },
};

export function TodoList({ todos, className }: { todos: readonly Todo[]; className?: string }): ReactNode {
  return (
    <ul ref={keyboardScrollable} className={clsx('space-y-0.5', className)}>
      {todos.map(({ content, status }, index) => {
        const { Icon, label, mark, text } = STATUSES[status];
        return (
          <li key={index} className="flex gap-2">
            <Icon aria-label={label} size={14} className={clsx('mt-0.75 shrink-0', mark)} />
            <span className={clsx('min-w-0 wrap-anywhere', text)}>{content}</span>
          </li>
        );
      })}
    </ul>
  );
}

export function TodoPanel(): ReactNode {
  const todos = useSession((view) => view.state?.todos) ?? [];
  if (todos.length === 0) return null;
  const done = todos.filter((todo) => todo.status === 'completed').length;
  return (
    <FoldPanel
      title="Todos"
      icon={ListChecks}
      count={`${done} of ${todos.length} done`}
      gist={todos.find((todo) => todo.status === 'in_progress')?.content}
      openAtFirst={done < todos.length}
    >
      <TodoList todos={todos} className="max-h-[22vh] overflow-y-auto px-3 pb-2" />
    </FoldPanel>
  );
}
