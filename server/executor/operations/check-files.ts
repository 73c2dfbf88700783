import { once } from 'node:events';
import { checkFiles, findImporters } from '@/lib/executor/diagnostics';
import { OperationFailure } from '@/lib/executor/operation';
import { type Handler, handle } from '@/server/executor/handler';
import { Checker, type Findings } from '@/server/executor/languages/checker';
import { importersOf } from '@/server/executor/languages/importers';
import { serverFor } from '@/server/executor/languages/servers';

/** One for each root and way of starting a server. */
const checkers = new Map<string, Checker>();

export const checkFilesHandler: Handler = handle(
  checkFiles,
  async ({ root, language, paths, timeoutMs }, { signal }) => {
    const groups = new Map<Checker, string[]>();
    for (const path of paths) {
      const kind = serverFor(language, path, root);
      const key = JSON.stringify([root, kind]);
      const checker = checkers.get(key) ?? new Checker(kind, language, root);
      checkers.set(key, checker);
      groups.set(checker, [...(groups.get(checker) ?? []), path]);
    }

    const abandon = new AbortController();
    const late = new OperationFailure(
      'failed',
      `The language server did not answer within ${timeoutMs / 1000} seconds, so nothing is known yet. It goes on loading the project; try again shortly.`,
    );
    const timer = setTimeout(() => abandon.abort(late), timeoutMs);
    signal.addEventListener('abort', () => abandon.abort(signal.reason));
    const checkAll = async (): Promise<Findings> => {
      const all: Findings = { files: [], unreadable: [] };
      for (const [checker, group] of groups) {
        const { files, unreadable } = await checker.check(group, abandon.signal);
        all.files.push(...files);
        all.unreadable.push(...unreadable);
      }
      return all;
    };
    const abandoned = once(abandon.signal, 'abort').then(() => Promise.reject(abandon.signal.reason));
    return Promise.race([checkAll(), abandoned]).finally(() => clearTimeout(timer));
  },
);

export const findImportersHandler: Handler = handle(
  findImporters,
  async ({ root, language, paths }, { signal }) => ({
    paths: await importersOf(root, language, paths, signal),
  }),
);
