// The name of the one branch that a session pushes to.
import { findCommit } from './mirror-contents';

export const isSessionBranch = (name: string): boolean => /^berth(\/|-[0-9a-f]{8}$)/.test(name);

/** Git cannot have both `berth` and `berth/x`, so beside the first the name is `berth-x`. */
export async function freeBranch(folder: string, wanted: string): Promise<string> {
  const [top, ...rest] = wanted.split('/');
  const isTaken = rest.length > 0 && (await findCommit(folder, `refs/heads/${top}`));
  return isTaken ? [top, ...rest].join('-') : wanted;
}
