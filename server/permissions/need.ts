import type { Touches } from '@/lib/protocol/permissions';

/** One thing that a call would do. Rules and modes judge each need, and the strictest answer holds. */
export type Need = CommandNeed | FileNeed | UnknownNeed | HostNeed | ToolNeed;

interface Basics {
  /** How a person is shown it. */
  text: string;
  /** Deny and ask rules apply to it, but it needs no allow rule of its own. */
  implied?: boolean;
}

export interface CommandNeed extends Basics {
  kind: 'command';
  /** The spellings that an allow rule may match. */
  allowAs: string[];
  /** Those that deny and ask rules see: also without assignments, wrappers, paths and git's options. */
  guardAs: string[];
  /** For spellings with a part that is known only at run time, the text before that part. */
  openEnded: string[];
  /** It runs other commands, so no wildcard allows it. */
  exactOnly: boolean;
  /** Known to do no more than read, or than make and copy files. */
  effect?: 'reads' | 'edits';
  /** The specifier of the rule that "always allow" offers, if one is safe. */
  suggestion: () => string | undefined;
}

export interface FileNeed extends Basics {
  kind: 'read' | 'edit';
  /** Absolute. Each place that the path may mean: as written, with symlinks resolved, after each `cd`. */
  paths: string[];
  /** `glob`: the shell expands the paths. `unknown`: they are known only at run time. */
  certainty: 'exact' | 'glob' | 'unknown';
  /** The tool itself reads or writes it, and no command. */
  direct?: boolean;
  /** It happens only if the path's parent is a folder, as for `b/a` in `cp a b`. */
  ifFolder?: boolean;
  /** If it is a folder, all that it holds goes with it, as in `rm -r` and `mv`. */
  whole?: boolean;
}

/** Shell text that cannot be parsed, or a command that is known only at run time. */
export interface UnknownNeed extends Basics {
  kind: 'unknown';
}

export interface HostNeed extends Basics {
  kind: 'host';
  host: string;
}

export interface ToolNeed extends Basics {
  kind: 'tool';
  /** What `Skill(...)` and `Agent(...)` rules match. */
  argument?: string;
  /** Absent in a part that only stands for the call as a whole. */
  reaches?: Extract<Touches, { reaches: unknown }>['reaches'];
}
