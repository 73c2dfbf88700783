import { clsx } from 'clsx';
import { Circle, CircleCheck, CircleDashed, CircleDot, CircleSlash } from 'lucide-react';
import { type ReactNode, useEffect, useEffectEvent, useRef } from 'react';
import { Markdown } from '@/components/content/markdown';
import type { Task } from '@/lib/protocol/team';

/** In the order of the board. */
export const STAGES = [
  { label: 'In progress', icon: CircleDot, color: 'text-accent' },
  { label: 'Ready', icon: Circle, color: 'text-muted' },
  { label: 'Waiting', icon: CircleDashed, color: 'text-muted' },
  { label: 'Completed', icon: CircleCheck, color: 'text-success' },
  { label: 'Cancelled', icon: CircleSlash, color: 'text-muted' },
] as const;
type Stage = (typeof STAGES)[number];

const [IN_PROGRESS, READY, WAITING, COMPLETED, CANCELLED] = STAGES;

export function stageOf({ status, blockedBy }: Task): Stage {
  const pending = blockedBy.length > 0 ? WAITING : READY;
  return { pending, in_progress: IN_PROGRESS, completed: COMPLETED, cancelled: CANCELLED }[status];
}

export function isOpen({ status }: Task): boolean {
  return status === 'pending' || status === 'in_progress';
}

export function progressOf(tasks: Task[]): { done: number; all: number } {
  return {
    done: tasks.filter(({ status }) => status === 'completed').length,
    all: tasks.filter(({ status }) => status !== 'cancelled').length,
  };
}

/** Each task comes after all that it still waits for, and otherwise in the order of their making. */
export function inWorkingOrder(tasks: Task[]): Task[] {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const depths = new Map<string, number>();
  const depthOf = (id: string): number => {
    const depth = depths.get(id) ?? Math.max(-1, ...(byId.get(id)?.blockedBy.map(depthOf) ?? [])) + 1;
    depths.set(id, depth);
    return depth;
  };
  return tasks.toSorted((a, b) => depthOf(a.id) - depthOf(b.id));
}

/** `#3` is that task and those next to it; anything else is looked for in subjects and owners. */
export function matches(task: Task, filter: string): boolean {
  const wanted = filter.trim().toLowerCase();
  const id = /^#(\d+)$/.exec(wanted)?.[1];
  if (id) return [task.id, ...task.dependsOn, ...task.blocks].includes(id);
  return `${task.id} ${task.subject} ${task.owner ?? ''}`.toLowerCase().includes(wanted);
}

const MAX_BLOCKERS_IN_LINE = 3;

type Props = {
  task: Task;
  byId: ReadonlyMap<string, Task>;
  /** The one task whose details show. Those next to it are marked. */
  opened: Task | undefined;
  onToggle: () => void;
  onGoTo: (id: string) => void;
};

export function TaskRow({ task, byId, opened, onToggle, onGoTo }: Props): ReactNode {
  const { id, status, owner, blockedBy, conflicts } = task;
  const open = task === opened;
  const neighbour = opened?.dependsOn.includes(id) || opened?.blocks.includes(id);
  const button = useRef<HTMLButtonElement>(null);
  // A link to this task has gone with the details that held it, and left the focus nowhere.
  const takeLostFocus = useEffectEvent(
    () => document.activeElement === document.body && button.current?.focus(),
  );
  useEffect(() => {
    if (open) takeLostFocus();
  }, [open]);

  const named = blockedBy
    .toSorted((a, b) => Number(a) - Number(b))
    .slice(0, MAX_BLOCKERS_IN_LINE)
    .map((each) => `#${each}`);
  const more = blockedBy.length - named.length;
  return (
    <li
      className={clsx(
        'rounded-md',
        open && 'mb-1 bg-panel inset-ring inset-ring-line',
        neighbour && 'bg-accent-soft',
      )}
    >
      <button
        ref={button}
        type="button"
        aria-expanded={open}
        className="flex min-h-7 w-full items-center gap-2 rounded-md px-2 text-left whitespace-nowrap -outline-offset-2 hover:bg-hover pointer-coarse:min-h-9"
        onClick={onToggle}
      >
        <TaskLabel task={task} whole={open} />{' '}
        {conflicts.length > 0 && <span className="text-xs text-warning">conflict </span>}
        {status === 'pending' && named.length > 0 && (
          <span className="text-xs text-muted tabular-nums">
            after {named.join(' ')}
            {more > 0 && ` +${more}`}{' '}
          </span>
        )}
        {owner && (
          <span className="max-w-1/4 shrink-0 truncate rounded-sm border px-1.5 text-xs text-muted">
            {status === 'pending' ? `for ${owner}` : owner}
          </span>
        )}
      </button>
      {open && <Details task={task} byId={byId} onGoTo={onGoTo} />}
    </li>
  );
}

function TaskLabel({ task, whole }: { task: Task; whole?: boolean }): ReactNode {
  const { icon: Icon, color, label } = stageOf(task);
  return (
    <>
      <Icon aria-label={label} size={14} className={clsx('shrink-0', color)} />{' '}
      <span className="min-w-7 shrink-0 text-xs text-muted tabular-nums">#{task.id}</span>{' '}
      <span
        dir="auto"
        className={clsx(
          'min-w-0 flex-1',
          whole ? 'py-1 font-medium whitespace-normal wrap-anywhere' : 'truncate',
          !isOpen(task) && 'text-muted',
          task.status === 'cancelled' && 'line-through',
        )}
      >
        {task.subject}
      </span>
    </>
  );
}

function Details({ task, byId, onGoTo }: Pick<Props, 'task' | 'byId' | 'onGoTo'>): ReactNode {
  const { description, dependsOn, blocks, conflicts, branch, status } = task;
  const links = (ids: string[]): ReactNode[] =>
    ids
      .flatMap((id) => byId.get(id) ?? [])
      .map((other) => (
        <button
          key={other.id}
          type="button"
          className="flex h-6 w-full items-center gap-2 rounded-md px-1 text-left -outline-offset-2 hover:bg-hover"
          onClick={() => onGoTo(other.id)}
        >
          <TaskLabel task={other} />
        </button>
      ));
  const code = (text: string): ReactNode => (
    <p key={text} className="px-1 font-mono text-xs/6 wrap-anywhere">
      {text}
    </p>
  );
  const facts: [string, ReactNode[]][] = [
    ['Comes after', links(dependsOn)],
    ['Comes before', links(blocks)],
    ['Conflicts', conflicts.map(code)],
    ['Branch', branch && status !== 'completed' ? [code(branch)] : []],
  ];
  return (
    <div className="flex flex-col gap-1.5 pr-2 pb-2 pl-7.5">
      {description.trim() ? (
        <Markdown text={description} linksFiles={false} />
      ) : (
        <p className="text-muted">It has no description.</p>
      )}
      <dl className="grid grid-cols-[auto_minmax(0,1fr)] gap-x-2 empty:hidden">
        {facts.map(
          ([name, values]) =>
            values.length > 0 && (
              <div key={name} className="contents">
                <dt className="text-xs/6 text-muted">{name}</dt>
                <dd className="max-h-48 overflow-y-auto">{values}</dd>
              </div>
            ),
        )}
      </dl>
    </div>
  );
}
