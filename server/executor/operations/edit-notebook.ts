import { editNotebook } from '@/lib/executor/notebook';
import { OperationFailure } from '@/lib/executor/operation';
import { explained } from '@/server/executor/files/failures';
import { hashOf } from '@/server/executor/files/load';
import { saveFile } from '@/server/executor/files/save';
import { type Handler, handle } from '@/server/executor/handler';
import { editCell } from '@/server/executor/notebook/edit-cell';
import { asText, splice } from '@/server/executor/text/text-file';
import { loadExpected } from './text';

export const editNotebookHandler: Handler = handle(
  editNotebook,
  ({ path, expectedHash, edit, unseen, dryRun }, call) =>
    explained(path, async () => {
      const before = asText(path, loadExpected(path, expectedHash));
      const { replacement, ...change } = editCell(before.text, edit);
      const { number, cellId } = change;
      if (edit.mode === 'replace' && unseen.some(({ first, last }) => first <= number && number <= last)) {
        throw new OperationFailure(
          'invalid',
          `You do not have all of cell ${cellId} in view, so nothing was changed. Read it with offset ${number} and limit 1, or change a part of it with Edit.`,
        );
      }
      const { bytes } = splice(before, [replacement]);
      if (!dryRun) await saveFile(path, [bytes], expectedHash, call.signal);
      return { ...change, hash: hashOf([bytes]) };
    }),
);
