import pLimit from 'p-limit';
import { runCommand } from '@/lib/executor/commands';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import type { Task } from '@/lib/protocol/team';
import { cutLine } from '@/lib/text/cut';
import { worktreeOf } from '@/lib/text/worktrees';
import { newId } from '@/server/platform/ids';
import { Refusal } from '@/server/platform/refusal';
import type { Session } from '@/server/session/session';

// Git for a task's worktree, run in the sandbox. Values arrive as variables.
//
// A crash can end it anywhere, so each stretch that changes files is named in $STEP first. The next run finishes or
// undoes that stretch before it does anything else, and an agent's next step waits for such a run.

export const CONFLICT_EXIT = 3;

const PRELUDE = String.raw`
set -euo pipefail
COMMON=$(git rev-parse --path-format=absolute --git-common-dir)
STEP="$COMMON/berth-step"
git() { command git -c core.hooksPath=/dev/null -c core.quotePath=false -c commit.gpgSign=false -c gc.auto=0 "$@"; }
begin() { printf '%s\n' "$*" > "$STEP.new" && mv "$STEP.new" "$STEP"; }
end() { rm -f "$STEP"; }
fail() { end; echo "$*"; exit 1; }
own() { git -C "$1" rev-parse --absolute-git-dir; }

if [ -e "$STEP" ]; then
  read -r step first second < "$STEP"
  case "$step" in
    add|remove) rm -rf "$first"; git worktree unlock "$first" 2>/dev/null || true; git worktree prune ;;
    commit|merge)
      if [ -f "$first/.git" ]; then
        rm -f "$(own "$first")"/*.lock
        # Everything was committed before the merge began.
        if [ "$step" = merge ]; then git -C "$first" reset --quiet --hard; git -C "$first" clean -fdq; fi
      fi ;;
    check) rm -f "$COMMON/index.lock" ;;
    advance)
      rm -f "$COMMON/index.lock" "$COMMON/HEAD.lock" "$COMMON/ORIG_HEAD.lock" "$COMMON/refs/heads/$SESSION_BRANCH.lock"
      if [ "$(git rev-parse HEAD)" = "$first" ]; then
        # Only the files that differ between the two are overwritten.
        git read-tree --reset -u "$first" "$second"
        git update-ref HEAD "$second" "$first"
      fi ;;
  esac
  rm -f "$COMMON/refs/heads/$SESSION_BRANCH"-task-*.lock
  end
fi
`;

const OPEN = String.raw`
if [ -e "$TREE" ]; then
  [ "$(git -C "$TREE" rev-parse --show-toplevel)" = "$TREE" ] || fail "$TREE is in the way: it is not a worktree."
else
  mkdir -p "$COMMON/info"
  grep -qsxF /.claude/worktrees/ "$COMMON/info/exclude" || printf '\n/.claude/worktrees/\n' >> "$COMMON/info/exclude"
  if [ "$(git symbolic-ref -q HEAD)" = "refs/heads/$SESSION_BRANCH" ] && ! git rev-parse -q --verify HEAD >/dev/null; then
    git update-ref HEAD "$(git commit-tree -m 'Start the repository' "$(git mktree </dev/null)")"
  fi
  git worktree prune
  begin add "$TREE"
  git rev-parse -q --verify "refs/heads/$BRANCH" >/dev/null || git branch "$BRANCH" "refs/heads/$SESSION_BRANCH"
  git worktree add --quiet "$TREE" "$BRANCH"
  end
fi
`;

/** Conflicts arise in the worktree, never in the workspace, which only moves forward to a finished commit. */
const MERGE = String.raw`
ROOT=$PWD
cd "$TREE"
MARKED="$(own .)/berth-marked"
unmerged() { git diff --name-only --diff-filter=U "$@"; }
with_markers() { xargs -0 -r grep -sl "$@" -E '^(<{7}|>{7}) ' -- || true; }
conflict() { end; printf '%s\n' "$1" | sort -u | sed '/^$/d'; exit 3; }

if [ -e "$(own .)/rebase-merge" ] || [ -e "$(own .)/rebase-apply" ]; then fail "A rebase is under way in $TREE."; fi
[ "$(git symbolic-ref -q HEAD)" = "refs/heads/$BRANCH" ] || git merge-base --is-ancestor "refs/heads/$BRANCH" HEAD ||
  fail "$TREE has left $BRANCH, and lacks its commits. Switch back to it."
begin commit "$TREE"
# A file that has lost its markers is resolved. One that never had any needs its owner's git add or git rm.
left=
if [ -e "$MARKED" ]; then
  left=$(with_markers < "$MARKED")
  [ -n "$left" ] || xargs -0 -r -n1 git --literal-pathspecs add -A -- < "$MARKED" 2>/dev/null || true
fi
[ -z "$left$(unmerged)" ] || conflict "$(if [ -n "$left" ]; then echo "$left"; else unmerged; fi)"
git add -A
if [ -e "$(own .)/MERGE_HEAD" ]; then git commit --quiet --no-edit --cleanup=strip
elif ! git diff --cached --quiet; then git commit --quiet -m "$SUBJECT"; fi
rm -f "$MARKED"
end

old=$(git rev-parse "refs/heads/$SESSION_BRANCH")
if git merge-base --is-ancestor HEAD "$old"; then exit 0; fi
begin merge "$TREE"
if ! said=$(git merge --no-edit --ff -m "Update task $TASK from $SESSION_BRANCH" "$old" 2>&1); then
  [ -n "$(unmerged)" ] || fail "$said"
  unmerged -z | with_markers -Z > "$MARKED"
  conflict "$(unmerged)"
fi
end
new=$(git commit-tree -p "$old" -p HEAD -m "Merge task $TASK: $SUBJECT" 'HEAD^{tree}')

cd "$ROOT"
if [ "$(git symbolic-ref -q HEAD)" != "refs/heads/$SESSION_BRANCH" ] || [ -e "$COMMON/MERGE_HEAD" ]; then
  fail "$ROOT is not on $SESSION_BRANCH, or is in the middle of a merge."
fi
# These change no file, but lock the index.
begin check
git update-index -q --refresh || true
said=$(git read-tree -n -m -u "$old" "$new" 2>&1) || fail "Uncommitted changes in $ROOT are in the way. $said"
begin advance "$old" "$new"
said=$(git merge --quiet --ff-only --no-overwrite-ignore "$new" 2>&1) || fail "$said"
end
`;

/**
 * Both stay if anything in them is not in the session's branch. No merge carries an ignored file, such as a new `.env`,
 * so those outside ignored folders are copied to the workspace first, and never over another.
 */
const CLOSE = String.raw`
if [ -e "$TREE" ]; then
  git merge-base --is-ancestor "$(git -C "$TREE" rev-parse HEAD)" "refs/heads/$SESSION_BRANCH"
  left=$(git -C "$TREE" --no-optional-locks status --porcelain --untracked-files=normal)
  [ -z "$left" ]
  git -C "$TREE" --no-optional-locks status --porcelain -z --ignored=matching --untracked-files=normal |
    while read -r -d '' _ file; do
      case "$file" in */) continue ;; esac
      if [ -e "./$file" ] || [ -L "./$file" ]; then cmp -s "$TREE/$file" "./$file"; continue; fi
      git check-ignore -q "./$file"
      mkdir -p "$(dirname "./$file")"
      cp -Pp "$TREE/$file" "./$file"
    done
  begin remove "$TREE"
  said=$(git worktree remove "$TREE" 2>&1) || fail "$said"
  end
fi
if git rev-parse -q --verify "refs/heads/$BRANCH" >/dev/null; then git branch --quiet -d "$BRANCH"; fi
`;

export const SCRIPTS = { open: PRELUDE + OPEN, merge: PRELUDE + OPEN + MERGE, close: PRELUDE + CLOSE };

const LIMIT_MS = 10 * 60_000;
const MAX_CONFLICTS = 100;
const MAX_CAUSE_CHARS = 2000;

/** The tasks' worktrees. One git operation runs at a time, and Stop does not cut it short. */
export class Worktrees {
  readonly #inTurn = pLimit(1);
  /** For whom each task's worktree is known to be in order. */
  readonly #openFor = new Map<string, Task['owner']>();

  constructor(private readonly session: Session) {}

  branchFor(taskId: string): string {
    return `${this.session.row.branch}-task-${taskId}`;
  }

  /** A task that has been held before keeps the work that is in its worktree. */
  async open(task: Task): Promise<void> {
    if (this.#openFor.get(task.id) === task.owner) return;
    await this.#run('open', task, 'worktree could not be made');
    this.#openFor.set(task.id, task.owner);
  }

  /** Commits what is in the worktree, and merges it into the session's branch. Gives the files that conflict. */
  async merge(task: Task): Promise<string[]> {
    // If the sandbox dies meanwhile, the merge must be undone before its owner edits on, since that resets the files.
    this.#openFor.delete(task.id);
    return (await this.#run('merge', task, 'work could not be merged')).slice(0, MAX_CONFLICTS);
  }

  /** Says whether it is gone. It stays if anything in it is not merged. */
  close(task: Task): Promise<boolean> {
    return this.#run('close', task, 'worktree stays').then(
      () => true,
      () => false,
    );
  }

  async #run(script: keyof typeof SCRIPTS, { id, subject }: Task, failure: string): Promise<string[]> {
    const env = {
      TASK: id,
      SUBJECT: subject.replaceAll(/\p{Cc}+/gu, ' '),
      TREE: worktreeOf(id),
      BRANCH: this.branchFor(id),
      SESSION_BRANCH: this.session.row.branch,
    };
    const { workspace } = this.session;
    const running = this.#inTurn(() =>
      workspace.call(
        runCommand,
        { id: newId(), command: SCRIPTS[script], cwd: WORKSPACE, env },
        { signal: AbortSignal.timeout(LIMIT_MS) },
      ),
    );
    const { exitCode, output } = await workspace.lock.finish(running);
    if (exitCode === 0) return [];
    if (exitCode === CONFLICT_EXIT) return output.trim().split('\n');
    const cause = exitCode === null ? 'git was killed. Try again.' : cutLine(output.trim(), MAX_CAUSE_CHARS);
    throw new Refusal(409, 'git', `Task #${id}'s ${failure}: ${cause}`);
  }
}
