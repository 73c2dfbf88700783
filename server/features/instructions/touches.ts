import { posix } from 'node:path';
import type { EventOf } from '@/lib/protocol/events';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { segmentsOf } from '@/lib/text/wildcards';
import { asInWorkspace } from '@/lib/text/worktrees';
import { isFileNeed, needsOf } from '@/server/permissions/call-needs';
import { inputField, touchesOf } from '@/server/permissions/call-touches';

const MAX_PATHS_OF_COMMAND = 10;

/** The absolute paths that a call names. What may be a folder ends with a slash. */
export function pathsOf({ paths, judged }: EventOf<'tool.started'>): string[] {
  const touches = touchesOf(judged);
  if ('reads' in touches && inputField(judged, 'file_path') === undefined)
    return paths.map((path) => `${path}/`);
  if (!('command' in touches)) return paths;
  const needs = needsOf(judged).filter(isFileNeed);
  return needs
    .flatMap((need) => (need.certainty === 'unknown' ? [] : need.paths))
    .slice(0, MAX_PATHS_OF_COMMAND);
}

/** From the root. A dependency's own instructions are for its authors, so its files count as outside. */
export function inProject(absolute: string): string | undefined {
  const path = asInWorkspace(absolute);
  const inside = path.startsWith(`${WORKSPACE}/`) ? path.slice(WORKSPACE.length + 1) : '';
  return inside === '' || /(^|\/)(node_modules|site-packages|\.git)\//.test(inside) ? undefined : inside;
}

/** The folders below the root that lead to a path, the outermost first. */
export function foldersTo(path: string): string[] {
  const names = segmentsOf(path).slice(0, path.endsWith('/') ? undefined : -1);
  return names.map((_name, index) => posix.join(...names.slice(0, index + 1)));
}
