import { Circle, CircleCheck, CircleDashed, CircleDot, CircleSlash } from 'lucide-react';
import type { Task } from '@/lib/protocol/team';

/** In the order of the board. */
export const STAGES = [
  { label: 'In progress', icon: CircleDot, color: 'text-accent' },
  { label: 'Ready', icon: Circle, color: 'text-muted' },
  { label: 'Waiting', icon: CircleDashed, color: 'text-muted' },
  { label: 'Completed', icon: CircleCheck, color: 'text-success' },
  { label: 'Cancelled', icon: CircleSlash, color: 'text-muted' },
] as const;
export type Stage = (typeof STAGES)[number];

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
