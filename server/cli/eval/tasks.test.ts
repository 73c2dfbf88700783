import { spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { packageFile } from '@/server/platform/package-files';
import { readTasks, TEST_SCRIPT } from './tasks';

test.each(readTasks(packageFile('evals')))(
  '$name fails untouched, and passes with its solution',
  ({ folder }) => {
    const cwd = mkdtempSync(join(tmpdir(), 'berth-task-'));
    onTestFinished(() => rmSync(cwd, { recursive: true }));
    function testedWith(part) {
      cpSync(join(folder, part), cwd, { recursive: true });
      return spawnSync('bash', [join(folder, TEST_SCRIPT)], {
        cwd,
        env: { PATH: process.env.PATH },
        encoding: 'utf8',
      });
    }
    expect(testedWith('workspace').status).toBe(1);
    expect(testedWith('solution')).toMatchObject({ status: 0, stderr: '' });
  },
);
