import { posix } from 'node:path';
import type { EventOf } from '@/lib/protocol/events';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { segmentsOf } from '@/lib/text/wildcards';
import { asInWorkspace } from '@/lib/text/worktrees';
import type { Due } from '@/server/agent/agent';
import { stillTold } from '@/server/agent/reminders';
import type { AgentState } from '@/server/agent/state';
import type { SessionLog } from '@/server/log/session-log';
import { isFileNeed, needsOf } from '@/server/permissions/call-needs';
import { inputField, touchesOf } from '@/server/permissions/call-touches';

export interface NewPaths {
  /** Not looked at since the history was last replaced, the latest first. */
  paths: string[];
  isNew: (folder: string) => boolean;
  /** Marks them as looked at, and passes on the reminders that came of it. */
  settle: (due: Due[]) => Due[];
}

/** The paths that one agent has touched, and which of them have been searched for instructions. */
export class Trail {
  readonly #touched: Set<string>;
  readonly #paths = new Set<string>();
  readonly #folders = new Set<string>();
  #replacedAt?: number;
  #lastDue: Due[] = [];

  /** `earlier` are the paths that brought instructions before the session was last loaded. */
  constructor(
    log: SessionLog,
    agentId: string,
    earlier: string[],
    private readonly findBare: (folders: string[]) => Promise<string[]>,
  ) {
    this.#touched = new Set(earlier);
    log.subscribe((frame) => {
      if (!('seq' in frame) || frame.agentId !== agentId) return;
      if (frame.type === 'tool.started') this.#touch(pathsOf(frame));
      if (frame.type === 'tool.started' && 'reads' in touchesOf(frame.judged))
        void this.#scout(pathsOf(frame));
      if (frame.type === 'history.reset' && frame.reason === 'cleared') this.#touched.clear();
    });
  }

  next(state: AgentState): NewPaths {
    // A mention reads a file without a call, and a restart forgets the calls.
    const unnoticed = [...state.seen.keys()].filter((path) => !this.#touched.has(inProject(path) ?? ''));
    this.#touch([...unnoticed, `${state.cwd}/`]);

    const replacedAt = state.compaction.replaced?.seq;
    // Stop can come between finding a reminder and storing it.
    if (replacedAt !== this.#replacedAt || this.#lastDue.some(({ kind }) => !stillTold(state, kind))) {
      this.#paths.clear();
      this.#folders.clear();
    }
    this.#replacedAt = replacedAt;
    this.#lastDue = [];

    const paths = [...this.#touched].filter((path) => !this.#paths.has(path)).reverse();
    return {
      paths,
      isNew: (folder) => !this.#folders.has(folder),
      settle: (due) => {
        for (const path of paths) this.#paths.add(path);
        for (const folder of paths.flatMap(foldersTo)) this.#folders.add(folder);
        this.#lastDue = due;
        return due;
      },
    };
  }

  /** Most folders hold no instructions. Learning that while the tool runs saves the next request a wait. */
  async #scout(paths: string[]): Promise<void> {
    const folders = paths.flatMap((path) => foldersTo(inProject(path) ?? ''));
    const unknown = [...new Set(folders)].filter((folder) => !this.#folders.has(folder));
    if (unknown.length === 0) return;
    for (const folder of await this.findBare(unknown)) this.#folders.add(folder);
  }

  #touch(paths: string[]): void {
    for (const path of paths.flatMap((absolute) => inProject(absolute) ?? [])) {
      this.#touched.delete(path);
      this.#touched.add(path);
    }
  }
}

const MAX_PATHS_OF_COMMAND = 10;

/** The absolute paths that a call names. What may be a folder ends with a slash. */
function pathsOf({ paths, judged }: EventOf<'tool.started'>): string[] {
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
function inProject(absolute: string): string | undefined {
  const path = asInWorkspace(absolute);
  const inside = path.startsWith(`${WORKSPACE}/`) ? path.slice(WORKSPACE.length + 1) : '';
  return inside === '' || /(^|\/)(node_modules|site-packages|\.git)\//.test(inside) ? undefined : inside;
}

/** The folders below the root that lead to a path, the outermost first. */
export function foldersTo(path: string): string[] {
  const names = segmentsOf(path).slice(0, path.endsWith('/') ? undefined : -1);
  return names.map((_name, index) => posix.join(...names.slice(0, index + 1)));
}
