import { z } from 'zod';
import { lineRange } from '@/lib/protocol/attachments';
import { fileDiff } from '@/lib/protocol/tool-details';
import { operation } from './operation';

export const cellType = z.enum(['code', 'markdown', 'raw']);
export const cellEditMode = z.enum(['replace', 'insert', 'delete']);

const cellEdit = z.object({
  mode: cellEditMode,
  cellId: z.string().optional(),
  type: cellType.optional(),
  source: z.string(),
});
export type CellEdit = z.infer<typeof cellEdit>;

const cellChange = z.object({
  cellId: z.string(),
  number: z.number().describe('Its place, from 1'),
  diff: fileDiff.describe('Of the cell, not of the JSON'),
  clearedOutputs: z.number(),
  renumbered: z.boolean().describe('Cells that are known by their position have moved'),
});
export type CellChange = z.infer<typeof cellChange>;

/** Changes one cell of a Jupyter notebook, and no byte outside it. */
export const editNotebook = operation({
  name: 'edit-notebook',
  effect: 'writes',
  input: z.object({
    path: z.string(),
    expectedHash: z.string().nullable(),
    edit: cellEdit,
    unseen: z.array(lineRange).describe('Cells that may not be replaced'),
    dryRun: z.boolean(),
  }),
  output: cellChange.extend({ hash: z.string() }),
});
