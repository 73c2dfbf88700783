import { z } from 'zod';
import { editorText } from '@/lib/protocol/files';
import { fileDiff } from '@/lib/protocol/tool-details';
import { operation } from './operation';

/** Larger files can be read in parts, but not changed as text. */
export const MAX_EDIT_BYTES = 32 * 1024 * 1024;

/** Some lines of a file of any size, as many as fit in `maxChars`. */
export const readLines = operation({
  name: 'read-lines',
  effect: 'none',
  input: z.object({
    path: z.string(),
    firstLine: z.number(),
    maxLines: z.number(),
    maxLineChars: z.number(),
    maxChars: z.number(),
  }),
  output: z.object({
    lines: z.array(z.string()),
    cutLines: z.array(z.number()).describe('The numbers of those that were too long'),
    totalLines: z.number().nullable().describe('Null if the file is too large to count them'),
    size: z.number(),
    hash: z.string().nullable().describe('Null if the file is too large to edit'),
    encoding: z.string().nullable().describe('Null for a binary file'),
    isPdf: z.boolean(),
  }),
});

/** A whole file, for the editor. */
export const readText = operation({
  name: 'read-text',
  effect: 'none',
  input: z.object({ path: z.string(), maxBytes: z.number() }),
  output: editorText,
});

const textChange = z.object({ hash: z.string(), created: z.boolean(), diff: fileDiff });
export type TextChange = z.infer<typeof textChange>;

const dryRun = z.boolean().optional().describe('Check and describe the change, and leave the file alone');

/**
 * Makes the call's body, in UTF-8, the file's text. A new file holds exactly that. An existing one keeps its
 * encoding, its BOM and the bytes of untouched lines. `expectedHash` is null for a file that must be new.
 */
export const writeText = operation({
  name: 'write-text',
  effect: 'writes',
  input: z.object({
    path: z.string(),
    expectedHash: z.string().nullable(),
    recreate: z.boolean().optional().describe('Write it even if the expected file has been deleted'),
    dryRun,
  }),
  output: textChange,
});

const textEdit = z.object({ oldText: z.string(), newText: z.string(), all: z.boolean() });
export type TextEdit = z.infer<typeof textEdit>;

/** Applies the edits in order, all or none. An empty `oldText` fills a missing or empty file. */
export const editText = operation({
  name: 'edit-text',
  effect: 'writes',
  input: z.object({
    path: z.string(),
    expectedHash: z.string().nullable(),
    edits: z.array(textEdit),
    evenIfChanged: z
      .boolean()
      .optional()
      .describe('Content with another hash will do, if the edits match it'),
    dryRun,
  }),
  output: textChange.extend({
    replacements: z.number(),
    baseHash: z.string().optional().describe('Of the content that was edited, unless the file is new'),
  }),
});

const notebookCell = z.object({
  id: z.string().optional(),
  type: z.string(),
  source: z.string(),
  isCut: z.boolean().describe('Whether the source was too long'),
  outputs: z.array(z.object({ text: z.string(), image: z.string().optional().describe('Base64') })),
});
export type NotebookCell = z.infer<typeof notebookCell>;

/** Some cells of a Jupyter notebook, as many as fit in `maxChars`. Fails with `invalid` if it is not one. */
export const readNotebook = operation({
  name: 'read-notebook',
  effect: 'none',
  input: z.object({ path: z.string(), firstCell: z.number(), maxCells: z.number(), maxChars: z.number() }),
  output: z.object({ cells: z.array(notebookCell), totalCells: z.number(), hash: z.string() }),
});
