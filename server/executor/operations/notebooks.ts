import { z } from 'zod';
import { editNotebook } from '@/lib/executor/notebook';
import { OperationFailure } from '@/lib/executor/operation';
import { MAX_EDIT_BYTES, type NotebookCell, readNotebook } from '@/lib/executor/text';
import { cutMiddle } from '@/lib/text/cut';
import { explained } from '@/server/executor/failures';
import { hashOf, loadFile } from '@/server/executor/files/load';
import { saveFile } from '@/server/executor/files/save';
import { type Handler, handle } from '@/server/executor/handler';
import { cellIds, editCell } from '@/server/executor/notebook/edit-cell';
import { plainText } from '@/server/executor/processes/plain-text';
import { asText, splice } from '@/server/executor/text/text-file';
import { loadExpected } from './text';

const MAX_SOURCE_CHARS = 40_000;
const MAX_OUTPUT_CHARS = 4000;
const MAX_OUTPUTS = 12;
const MAX_IMAGES = 8;
const MAX_IMAGE_CHARS = 4_000_000;
/** Room for the heading that is shown with each cell and output. */
const HEADING_CHARS = 80;

const multiline = z.union([z.string(), z.array(z.string()).transform((parts) => parts.join(''))]).catch('');
const storedOutput = z.object({
  text: multiline,
  ename: multiline,
  evalue: multiline,
  traceback: z.array(z.string()).catch([]),
  data: z.record(z.string(), multiline).catch({}),
});
const storedCell = z.object({
  id: z.string().max(64).optional().catch(undefined),
  cell_type: z.string().max(16),
  source: multiline,
  outputs: z.array(storedOutput).catch([]),
});
const storedNotebook = z.object({ cells: z.array(storedCell) });

export const readNotebookHandler: Handler = handle(readNotebook, ({ path, firstCell, maxCells, maxChars }) =>
  explained(path, () => {
    const bytes = loadFile(path, MAX_EDIT_BYTES);
    const parsed = parse(path, bytes);
    const ids = cellIds(parsed.map(({ id }) => id));
    const stored = parsed.map((cell, index) => ({ ...cell, id: ids[index] }));
    const cells: NotebookCell[] = [];
    let chars = 0;
    let images = 0;
    let imageChars = 0;
    for (const cell of stored.slice(firstCell - 1, firstCell - 1 + maxCells).map(toCell)) {
      chars += HEADING_CHARS + cell.source.length;
      for (const output of cell.outputs) {
        chars += HEADING_CHARS + output.text.length;
        if (output.image === undefined) continue;
        imageChars += output.image.length;
        if (++images <= MAX_IMAGES && imageChars <= MAX_IMAGE_CHARS) continue;
        output.image = undefined;
        output.text = '[An image, left out. Read fewer cells at a time to see it.]';
      }
      if (chars > maxChars && cells.length > 0) break;
      cells.push(cell);
    }
    return { cells, totalCells: stored.length, hash: hashOf([bytes]) };
  }),
);

function parse(path: string, bytes: Buffer): z.infer<typeof storedCell>[] {
  try {
    return storedNotebook.parse(JSON.parse(asText(path, bytes).text)).cells;
  } catch {
    throw new OperationFailure('invalid', `${path} is not a valid notebook.`);
  }
}

function toCell({ id, cell_type, source, outputs }: z.infer<typeof storedCell>): NotebookCell {
  const shown = outputs.map(toOutput);
  const surplus = shown.length - MAX_OUTPUTS;
  if (surplus > 0) shown.splice(MAX_OUTPUTS / 2, surplus, { text: `[Outputs left out: ${surplus}]` });
  const isCut = source.length > MAX_SOURCE_CHARS;
  return { id, isCut, type: cell_type, source: cutMiddle(source, MAX_SOURCE_CHARS), outputs: shown };
}

function toOutput({
  text,
  ename,
  evalue,
  traceback,
  data,
}: z.infer<typeof storedOutput>): NotebookCell['outputs'][number] {
  const error = traceback.join('\n') || (ename && `${ename}: ${evalue}`);
  const image = data['image/png'] || data['image/jpeg'];
  const other = image || Object.keys(data).length === 0 ? '' : `[${Object.keys(data).join(', ')}]`;
  const shown = text || error || data['text/markdown'] || data['text/plain'] || other;
  return { text: cutMiddle(plainText(shown).trimEnd(), MAX_OUTPUT_CHARS), image: image || undefined };
}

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
