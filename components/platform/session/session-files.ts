import { firstChangedLine } from '@/lib/transcript/diff-lines';
import { workspacePath } from '@/lib/transcript/workspace-paths';
import type { Frame } from './session-view';

/** Paths are relative. `all` means that any file may have changed. */
export type FilesChange = { paths: string[]; all: boolean };
export type AgentEdit = { path: string; line: number };

export function agentEditIn(frame: Frame): AgentEdit | undefined {
  if (frame.type !== 'tool.finished' || frame.details?.kind !== 'diff') return undefined;
  const path = workspacePath(frame.details.path);
  return path ? { path, line: firstChangedLine(frame.details.hunks) } : undefined;
}

export function filesChangeIn(frames: readonly Frame[]): FilesChange {
  const paths = frames.flatMap((frame) =>
    frame.type === 'files.changed' ? frame.paths : (agentEditIn(frame)?.path ?? []),
  );
  const all = frames.some((frame) =>
    frame.type === 'files.changed'
      ? frame.all
      : frame.type === 'tool.finished' && ['Bash', 'ExecuteCode'].includes(frame.name),
  );
  return { paths: [...new Set(paths)], all };
}
