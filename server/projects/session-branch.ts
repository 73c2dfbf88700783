// The name of the one branch that a session pushes to.
import { Refusal } from '@/server/platform/refusal';
import { findCommit } from './mirror-contents';

export const isSessionBranch = (name: string): boolean => /^berth(\/|-[0-9a-f]{8}$)/.test(name);

/** The project's rules and hooks are read from it. */
export function defaultBranchRefused(status: 400 | 409, branch: string, advice: string): Refusal {
  return new Refusal(
    status,
    'default_branch',
    `${branch} is the default branch, which no session may push to. ${advice}`,
  );
}

/** Git cannot have both `berth` and `berth/x`, so beside the first the name is `berth-x`. */
export async function freeBranch(folder: string, wanted: string): Promise<string> {
  const [top, ...rest] = wanted.split('/');
  const isTaken = rest.length > 0 && (await findCommit(folder, `refs/heads/${top}`));
  return isTaken ? [top, ...rest].join('-') : wanted;
}
