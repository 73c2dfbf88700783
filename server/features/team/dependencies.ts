import type { StoredTask, Task } from '@/lib/protocol/team';

export function isOpen({ status }: StoredTask): boolean {
  return status === 'pending' || status === 'in_progress';
}

export function withLinks(tasks: StoredTask[]): Task[] {
  const open = new Set(tasks.filter(isOpen).map(({ id }) => id));
  const blocks = new Map(tasks.map(({ id }): [string, string[]] => [id, []]));
  for (const { id, dependsOn } of tasks) for (const other of dependsOn) blocks.get(other)?.push(id);
  return tasks.map((task) => ({
    ...task,
    blockedBy: task.dependsOn.filter((id) => open.has(id)),
    blocks: blocks.get(task.id) ?? [],
  }));
}

/** The chain by which a task waits for itself, from it and back to it. */
export function findCycle(tasks: StoredTask[], id: string): string[] | undefined {
  const dependsOn = new Map(tasks.map((task) => [task.id, task.dependsOn]));
  const visited = new Set<string>();
  const walk = (from: string): string[] | undefined => {
    for (const next of dependsOn.get(from) ?? []) {
      if (next === id) return [from, id];
      if (visited.has(next)) continue;
      visited.add(next);
      const rest = walk(next);
      if (rest) return [from, ...rest];
    }
    return undefined;
  };
  return walk(id);
}
