import { WORKSPACE } from '@/lib/protocol/sandbox';

/** Claude Code keeps its own here too, so repositories already leave this folder out of their builds. */
export const WORKTREES = `${WORKSPACE}/.claude/worktrees`;

const IN_WORKTREE = new RegExp(String.raw`^${WORKSPACE}(?:/\.claude/worktrees/[^/]+)+(?=/|$)`);

export function worktreeOf(taskId: string): string {
  return `${WORKTREES}/task-${taskId}`;
}

/** The worktree that a path is in, if it is in one. */
export function worktreeAround(path: string): string | undefined {
  return IN_WORKTREE.exec(path)?.[0];
}

/** A path in a worktree counts as the same path in the workspace. Other paths stay as they are. */
export function asInWorkspace(path: string): string {
  return path.replace(IN_WORKTREE, WORKSPACE);
}
