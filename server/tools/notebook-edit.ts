import { z } from 'zod';
import { type CellChange, cellEditMode, cellType, editNotebook } from '@/lib/executor/notebook';
import { advisedEdit } from './edit';
import { shifted } from './file-views';
import { lenientObject } from './lenient';
import { defineTool, type ToolContext, ToolFailure } from './tool';
import { plural, withNotes } from './wording';

const DONE = { replace: 'Replaced', insert: 'Inserted', delete: 'Deleted' };

const input = lenientObject({
  notebook_path: z.string(),
  new_source: z.string(),
  cell_id: z.string().optional(),
  cell_type: cellType.optional(),
  edit_mode: cellEditMode.optional(),
});
type Input = z.infer<typeof input>;

export const notebookEdit = defineTool({
  name: 'NotebookEdit',
  description:
    'Change one cell of a Jupyter notebook that you have read. ' +
    '`replace` (the default) sets the whole source of `cell_id` and clears its outputs. ' +
    '`insert` adds a cell after `cell_id`, or first without one. `delete` ignores `new_source`.',
  input,
  readOnly: false,
  touches: ({ notebook_path }) => ({ writes: notebook_path }),
  preview: async (edit, context) => ({ diff: (await sendEdit(edit, context, { dryRun: true })).diff }),
  async run(edit, context) {
    const { path } = context;
    const mode = edit.edit_mode ?? 'replace';
    const { cellId, number, diff, hash, clearedOutputs, renumbered } = await sendEdit(edit, context, {
      dryRun: false,
    });
    const unseen = shifted(context.unseen, number, Number(mode !== 'insert'), Number(mode !== 'delete'));
    return {
      content: withNotes(
        `${DONE[mode]} cell ${cellId} in ${path}.`,
        clearedOutputs > 0 && `Cleared its ${plural(clearedOutputs, 'stale output')}.`,
        renumbered && 'Later cells have no ids of their own, so their cell-N ids have shifted by one.',
      ),
      details: { kind: 'diff', path, created: false, ...diff },
      seen: { path, hash, unseen, edited: true },
    };
  },
});

function sendEdit(
  { new_source: source, cell_id: cellId, cell_type: type, edit_mode: mode = 'replace' }: Input,
  context: ToolContext,
  { dryRun }: { dryRun: boolean },
): Promise<CellChange & { hash: string }> {
  const { sandbox, path, seen, unseen, signal } = context;
  if (!/\.ipynb$/i.test(path)) throw new ToolFailure(`${path} is not a notebook (.ipynb). Use Edit.`);
  const request = {
    path,
    dryRun,
    unseen,
    expectedHash: seen.get(path) ?? null,
    edit: { mode, cellId, type, source },
  };
  return advisedEdit(sandbox.call(editNotebook, request, { signal }), context);
}
