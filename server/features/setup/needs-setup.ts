// Which calls wait for a set-up command that is running.
import type { Touches } from '@/lib/protocol/permissions';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { runsCode } from '@/server/permissions/call-touches';
import type { Need } from '@/server/permissions/need';
import { shellNeeds } from '@/server/permissions/shell/shell-needs';
import type { ValidCall } from '@/server/tools/tool-runner';

/** A command that only looks at files, such as `ls` or `git log`, does not. */
export function needsSetup({ tool, input }: ValidCall): boolean {
  return tool.needsSetup === true || mayChangeAnything(tool.name, tool.touches(input));
}

/** Whether the call runs code that is not known to only read. None runs before a new workspace's set-up has ended. */
export function mayChangeAnything(tool: string, touches: Touches): boolean {
  if ('command' in touches) return !shellNeeds(touches.command, WORKSPACE).every(onlyLooks);
  return runsCode(tool, touches);
}

function onlyLooks(need: Need): boolean {
  if (need.kind !== 'command') return need.kind === 'read';
  // A program that is yet to be installed would be taken for missing.
  return need.effect === 'reads' && !need.guardAs.some((line) => /^(which|type|command)\b/.test(line));
}

/** Whether a command reads a file that the repository does not have, which the set-up may be about to write. */
export async function readsGeneratedFile(
  command: string,
  cwd: string,
  isCommitted: (path: string) => Promise<boolean>,
): Promise<boolean> {
  const isThere = async (path: string): Promise<boolean> =>
    path === WORKSPACE || (path.startsWith(`${WORKSPACE}/`) && isCommitted(path.slice(WORKSPACE.length + 1)));
  for (const need of shellNeeds(command, cwd))
    if (need.kind === 'read' && !(await Promise.all(need.paths.map(isThere))).includes(true)) return true;
  return false;
}
