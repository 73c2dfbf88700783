// Which conflicts are still undecided. Git's index cannot tell: `git add` hides one, and an edit does not end one.
import { type Conflict, conflict } from '@/lib/protocol/publishing';
import { Refusal } from '@/server/platform/refusal';

/** For grep and for JavaScript. Git makes a marker one longer where a conflict lies within a rename's. */
export const MARKER = '^(<{7,8}|>{7,8})( |$)';

/**
 * Prints `KIND PATH` and a NUL for each. Markers count if neither side had as many. A conflict that can have none
 * is open for as long as the file is as git left it.
 */
export const LIST_CONFLICTS = `
markers() { grep -a -c -E '${MARKER}' "$@" || true; }
markers_at() { { git cat-file blob "$1" 2>/dev/null || true; } | markers; }
stage() { git rev-parse --quiet --verify ":$1" || true; }
list_conflicts() {
  git rev-parse --quiet --verify MERGE_HEAD >/dev/null || [ -n "$(git ls-files --unmerged)" ] || return 0
  { git -c core.fsmonitor=false diff-index --name-only -z HEAD -- 2>/dev/null || true; } |
    { xargs -0 -r grep -l -Z -s -d skip -D skip -E '${MARKER}' -- || true; } |
    while IFS= read -r -d '' path; do
      count=$(markers "./$path")
      if [ "$count" -gt "$(markers_at "HEAD:$path")" ] && [ "$count" -gt "$(markers_at "MERGE_HEAD:$path")" ]
      then printf 'lines %s\\0' "$path"; fi
    done
  git ls-files --unmerged -z | cut -z -f2- | uniq -z | while IFS= read -r -d '' path; do
    ours=$(stage "2:$path") theirs=$(stage "3:$path") kind=whole
    [ -n "$ours" ] || kind=only-theirs
    [ -n "$theirs" ] || kind=only-ours
    if [ -z "$ours$theirs" ]; then continue; fi
    if [ ! -L "$path" ] && [ ! -d "$path" ]; then
      [ -f "$path" ] || continue
      driver=$(git check-attr merge -- "$path"); driver=\${driver##* }
      if [[ $kind == whole && $driver != @(unset|binary|lfs) && $(git diff --numstat $ours $theirs) != -* ]]; then continue; fi
      # Of a large file, git merges the pointers.
      [[ $driver == lfs && $(markers "./$path") -gt 0 || $(git hash-object -- "$path") == "\${ours:-$theirs}" ]] || continue
    fi
    printf '%s %s\\0' $kind "$path"
  done
}`;

export function conflictsIn(records: string[]): Conflict[] {
  const parsed = records.flatMap((record) => {
    const space = record.indexOf(' ');
    return conflict.safeParse({ kind: record.slice(0, space), path: record.slice(space + 1) }).data ?? [];
  });
  return [...new Map(parsed.map((one) => [one.path, one])).values()];
}

const MAX_NAMED = 20;

/** The first few lines of a list in a message. */
export function firstOf(lines: string[]): string {
  const more = lines.length > MAX_NAMED ? [`and ${lines.length - MAX_NAMED} more`] : [];
  return [...lines.slice(0, MAX_NAMED), ...more].join('\n');
}

export function requireDecided(conflicts: Conflict[]): void {
  if (conflicts.length === 0) return;
  const part = (heading: string, marked: boolean): string[] => {
    const paths = conflicts.filter(({ kind }) => (kind === 'lines') === marked).map(({ path }) => path);
    return paths.length > 0 ? [heading, firstOf(paths)] : [];
  };
  const lines = [
    'Nothing was committed.',
    ...part('These files still have conflict markers:', true),
    ...part('Choose which side to keep of these, which are binary or were deleted on one side:', false),
  ];
  throw new Refusal(409, 'conflicts', lines.join('\n'));
}
