import { z } from 'zod';
import { sessionEvent } from '@/lib/protocol/events';
import { transientFrame } from '@/lib/protocol/frames';
import { firstChangedLine } from '@/lib/transcript/diff-lines';
import type { LoggedEvent } from '@/lib/transcript/transcript';
import { workspacePath } from '@/lib/transcript/workspace-paths';
import type { Frame } from './session-view';

/** A tab can outlive an upgrade of the server, so an event that it cannot read is passed over. */
const loggedEvent = z.union([
  sessionEvent,
  z.object({ seq: z.number() }).transform(({ seq }): LoggedEvent => ({ type: 'unknown', seq })),
]);

export const loggedPage = z.object({ events: z.array(loggedEvent), more: z.boolean() });
export type LoggedPage = { events: LoggedEvent[]; more: boolean };

export const sessionFrame: z.ZodType<Frame> = z.union([transientFrame, loggedEvent]);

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
