import { ListChecks } from 'lucide-react';
import type { ReactNode } from 'react';
import { FoldPanel } from '@/components/content/fold-panel';
import { useSession } from '@/components/platform/session/session';
import { TodoList } from './todo-list';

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
