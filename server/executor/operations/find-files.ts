import { statSync } from 'node:fs';
import { isHidden } from '@/lib/executor/hidden';
import { OperationFailure } from '@/lib/executor/operation';
import { findFiles } from '@/lib/executor/search';
import { explained } from '@/server/executor/failures';
import { type Handler, handle } from '@/server/executor/handler';
import { globMatcher } from '@/server/executor/search/globs';
import { ripgrep } from '@/server/executor/search/ripgrep';

/** Below this many files, ripgrep's threads take longer to start and to agree on the end than they save. */
const FEW_FILES = 3000;

let mostListed = 0;

export const findFilesHandler: Handler = handle(
  findFiles,
  async ({ folder, pattern, limit, hidden }, { signal }) => {
    if (!(await explained(folder, () => statSync(folder))).isDirectory()) {
      throw new OperationFailure('not_a_folder', `${folder} is a file, not a folder.`);
    }
    const isMatch = globMatcher(pattern);
    let paths: string[] = [];
    let total = 0;
    let listed = 0;
    const onRecord = (record: Buffer): boolean => {
      mostListed = Math.max(mostListed, ++listed);
      const path = record.toString();
      if (!isMatch(path.slice(folder.length + 1)) || isHidden(path, hidden)) return true;
      total++;
      // Only the first few are wanted, so a million matches need not all be held.
      if (paths.push(path) >= 10 * limit) paths = paths.sort().slice(0, limit);
      return true;
    };
    const threads = mostListed < FEW_FILES ? ['--threads=1'] : [];
    await ripgrep({ args: [...threads, '--files', '--', folder], separator: '\0', signal, onRecord });
    return { paths: paths.sort().slice(0, limit), total };
  },
);
