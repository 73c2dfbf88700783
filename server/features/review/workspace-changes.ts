import { structuredPatch } from 'diff';
import { type Baseline, listChanges, readChange } from '@/lib/executor/changes';
import type { ChangeList, FileVersion } from '@/lib/protocol/changes';
import { workBase } from '@/server/projects/changed-files';
import type { Executor } from '@/server/sandbox/sandbox';
import type { Changes } from './changes';

/** The comparison runs on the server's thread. */
const COMPARE_LIMIT_MS = 250;

const textIn = (version: FileVersion | null): string | undefined =>
  version === null ? '' : 'text' in version ? version.text : undefined;

/** What the Changes view lists: all since the session began, committed or not. */
export function workspaceChanges(sandbox: Executor, start: string | null): Changes {
  // Kept, so that pages stay in step while the files change.
  let listed: (ChangeList & { baseline: Baseline }) | undefined;
  async function list(): Promise<ChangeList & { baseline: Baseline }> {
    if (listed) return listed;
    const baseline = { commit: await workBase(sandbox, start) };
    return (listed = { ...(await sandbox.call(listChanges, { baseline })), baseline });
  }
  return {
    list,
    async hunks(path) {
      const { files, baseline } = await list();
      const { oldPath } = files.find((file) => file.path === path) ?? {};
      const versions = await sandbox.call(readChange, { path, oldPath, baseline });
      const [before, after] = [versions.before, versions.after].map(textIn);
      if (before === undefined || after === undefined) return undefined;
      return structuredPatch('', '', before, after, '', '', { context: 3, timeout: COMPARE_LIMIT_MS })?.hunks;
    },
  };
}
