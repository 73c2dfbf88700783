import { type FileHandle, open, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { DownloadFormat } from '@/lib/protocol/publishing';
import { newId } from '@/server/platform/ids';
import type { Mirror } from '@/server/projects/upstream';
import { MEGABYTE, saveScript, SNAPSHOT } from '@/server/projects/workspace-script';
import type { Executor } from '@/server/sandbox/sandbox';
import type { BranchStatus } from './branch-status';
import { EMPTY_TREE } from './commit-files';

const MAX_BYTES = 500 * MEGABYTE;

const SCRIPTS: Record<DownloadFormat, string> = {
  // Plumbing, so that no setting of the workspace changes the format.
  patch: `${SNAPSHOT}
tree=$(snapshot)
known=$(git rev-list --no-walk --ignore-missing $START "refs/remotes/origin/$BASE" --)
tip=HEAD
# The files of an open merge hold the base's changes already.
if git rev-parse --quiet --verify MERGE_HEAD >/dev/null; then tip=$(git commit-tree -p HEAD -p MERGE_HEAD -m Merge "$tree"); fi
from=$(git merge-base $tip $known 2>/dev/null || git rev-parse --quiet --verify "$START^{commit}" || echo ${EMPTY_TREE})
if git diff-tree --quiet -r "$from" "$tree"; then echo "Nothing differs from $BASE." >&2; exit 1; fi
git diff-tree -r --patch --binary --find-renames "$from" "$tree"`,
  // Only a repository's own `info` folder can overrule the attributes that leave files out, so it borrows one.
  zip: `${SNAPSHOT}
tree=$(snapshot)
own=$(git rev-parse --absolute-git-dir)
lent=$(mktemp -d); trap 'rm -rf "$lent"' EXIT
mkdir "$lent/info" "$lent/refs"
cp "$own/HEAD" "$own/config" "$lent"
ln -s "$own/objects" "$lent"
if [ -d "$own/lfs" ]; then ln -s "$own/lfs" "$lent"; fi
echo '* -export-ignore -export-subst' >"$lent/info/attributes"
GIT_DIR=$lent git archive --format=zip "$tree"`,
};

/** The work as it is, committed or not. The file has no name any more, so it goes when it is closed. */
export async function packWork(
  workspace: Executor,
  { upstream }: Mirror,
  { base, start }: BranchStatus,
  format: DownloadFormat,
): Promise<FileHandle> {
  const file = join(upstream.scratchFolder, `download-${newId()}`);
  try {
    await saveScript(
      workspace,
      { text: SCRIPTS[format], env: { BASE: base, START: start ?? '' }, failure: `No ${format} was made.` },
      { file, maxBytes: MAX_BYTES, what: `The ${format}` },
    );
    return await open(file);
  } finally {
    await rm(file, { force: true });
  }
}
