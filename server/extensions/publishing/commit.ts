import { Refusal } from '@/server/platform/refusal';
import { runScript } from '@/server/projects/workspace-script';
import type { Executor } from '@/server/sandbox/sandbox';
import type { Standing } from './standing';

const SCRIPT = `
marked=$(git diff --name-only --diff-filter=U -z | xargs -0 -r grep -l -s -E '^(<{7}|>{7})( |$)' -- || true)
if [ -n "$marked" ]; then printf 'These files still have conflict markers:\\n%s\\n' "$marked"; exit 1; fi
git add --all
if [ -z "$MESSAGE" ]; then git commit --quiet --cleanup=strip --no-edit; exit; fi
git commit --quiet --cleanup=whitespace --file=- <<<"$MESSAGE"
`;

/** Berth finishes only merges. Anything else is the business of whoever began it. */
export function requireSettled({ operation }: Standing, allowed?: 'merge'): void {
  if (operation === undefined || operation === allowed) return;
  throw new Refusal(
    409,
    'unfinished',
    `A ${operation} is under way in the workspace. Finish or abandon it first.`,
  );
}

/** Commits every change as the session's owner. The repository's git hooks run, in the sandbox. */
export async function commitAll(workspace: Executor, standing: Standing, message: string): Promise<void> {
  requireSettled(standing, 'merge');
  if (standing.uncommitted === 0 && !standing.operation) {
    throw new Refusal(409, 'nothing_to_commit', 'There are no changes to commit.');
  }
  if (!message && !standing.operation) throw new Refusal(400, 'invalid_request', 'A commit needs a message.');
  await runScript(workspace, { text: SCRIPT, env: { MESSAGE: message }, failure: 'Nothing was committed.' });
}
