import { expect, test } from 'vitest';
import { resolvePaths } from '@/lib/executor/files';
import { SandboxError } from '@/server/sandbox/sandbox';
import { archived } from './archived-workspace';
import { Workspace } from './workspace';
import { WorkspaceLock } from './workspace-lock';

test.each([
  { archives: true, error: { status: 409, message: archived().message } },
  { archives: false, error: { message: 'The sandbox was lost.' } },
])(
  'a read that is cut short names the cause (archived meanwhile: $archives)',
  async ({ archives, error }) => {
    let isArchived = false;
    const sandbox = {
      async call() {
        isArchived = archives;
        throw new SandboxError('The sandbox was lost.');
      },
    };
    const requireVolume = () => {
      if (isArchived) throw archived();
    };
    const workspace = new Workspace(sandbox, { lock: new WorkspaceLock(), requireVolume });
    await expect(workspace.call(resolvePaths, { paths: ['a'] })).rejects.toMatchObject(error);
  },
);
