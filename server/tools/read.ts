import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { OperationFailure } from '@/lib/executor/operation';
import { pdfReply, type PdfRequest } from '@/lib/executor/pdf';
import { runProgram } from '@/lib/executor/programs';
import { NODE_PATH } from '@/lib/executor/runtime';
import { type NotebookCell, readLines, readNotebook } from '@/lib/executor/text';
import type { InputBlock } from '@/lib/protocol/content';
import { messageOf } from '@/lib/protocol/errors';
import { cutLine } from '@/lib/text/cut';
import { downloadFile, limited } from '@/server/sandbox/download';
import { readProgram } from '@/server/sandbox/runtime-files';
import { advised, suggestFiles } from './advice';
import { leftOut } from './file-views';
import { isImage, toModelImage } from './image';
import { type Adapter, lenientObject } from './lenient';
import { defineTool, type ToolContext, ToolFailure, type ToolResult } from './tool';
import { plural, withNotes } from './wording';

const MAX_RESULT_CHARS = 120_000;
const MAX_TEXT_CHARS = 100_000;
const MAX_LINE_CHARS = 2000;
const DEFAULT_LINES = 2000;
const MAX_IMAGE_FILE_BYTES = 32 * 1024 * 1024;

/** Lines of a text, cells of a notebook or pages of a PDF, counted from 1. */
interface Range {
  first: number;
  count: number;
  maxChars: number;
  maxLineChars: number;
}

export interface Excerpt {
  result: ToolResult;
  /** The offset of what follows, if anything does. */
  next?: number;
}

export const readFields = {
  file_path: z.string().describe('Absolute, or relative to the working directory'),
  offset: z.int().min(0).optional().describe('First line, cell or page, from 1'),
  limit: z.int().optional().describe('How many'),
};

const RANGE = {
  pages: z.coerce.string().regex(/^\d+( ?- ?\d+)?$/),
  end: z.int(),
  pair: z.tuple([z.int(), z.int()]),
};

/** Other tools name a range by its two ends. */
export const withRange: Adapter = (fields, take) => {
  if (fields.limit !== undefined) return fields;
  const pages = take(['pages', 'page'], RANGE.pages)?.split('-').map(Number);
  const [first = fields.offset, last = take(['endline', 'lineend'], RANGE.end)] =
    (pages && [pages[0], pages.at(-1)]) ?? take(['viewrange'], RANGE.pair) ?? [];
  return last === undefined ? fields : { ...fields, offset: first, limit: last - (Number(first) || 1) + 1 };
};

export const read = defineTool({
  name: 'Read',
  description:
    'Read a file. Text comes as `NUMBER<tab>line`, up to 2000 lines at a time. ' +
    'Images are shown, notebooks come as cells with their outputs, and PDFs as pages of text. ' +
    'Leave out offset and limit unless the file is long. Read several files in one reply when you can.',
  input: lenientObject(readFields, withRange),
  readOnly: true,
  suits: ['research', 'review'],
  short: {
    description: 'Show the text of one file, with line numbers.',
    fields: { file_path: 'Relative path of the file', offset: 'Line to start from. Only for a long file' },
  },
  maxChars: MAX_RESULT_CHARS,
  touches: ({ file_path }) => ({ reads: file_path }),
  withPath: (wanted, { path, lines }) => ({ ...(wanted.offset ? {} : lines), ...wanted, file_path: path }),
  async run(wanted, context) {
    const maxChars = Math.min(MAX_TEXT_CHARS, context.room ?? Infinity);
    // Asking for one line is the way to see a long one.
    const maxLineChars = wanted.limit === 1 ? Math.min(MAX_TEXT_CHARS / 2, maxChars) : MAX_LINE_CHARS;
    return (await excerptOf(wanted, { count: DEFAULT_LINES, maxChars, maxLineChars }, context)).result;
  },
});

/** The count in `limits` holds where the call names none. */
export function excerptOf(
  { offset, limit = 0 }: { offset?: number; limit?: number },
  limits: Omit<Range, 'first'>,
  context: ToolContext,
): Promise<Excerpt> {
  const range = { ...limits, first: offset || 1, count: limit > 0 ? limit : limits.count };
  const reader = /\.(png|jpe?g|gif|webp)$/i.test(context.path)
    ? showImage
    : /\.ipynb$/i.test(context.path)
      ? showNotebook
      : showText;
  return advised(reader(range, context), {
    not_found: () => suggestFiles(context),
    not_a_file: 'Read takes regular files; LS lists a folder.',
    too_large: 'Make a smaller copy with Bash.',
  });
}

async function showText(range: Range, context: ToolContext): Promise<Excerpt> {
  const { first, count, maxChars, maxLineChars } = range;
  const { sandbox, path, signal } = context;
  const input = { path, firstLine: first, maxLines: count, maxLineChars, maxChars };
  const { lines, cutLines, totalLines, size, hash, encoding, isPdf } = await sandbox.call(readLines, input, {
    signal,
  });
  if (isPdf) return showPdf(range, hash, context);
  const unseen = totalLines ? leftOut(first, lines.length, totalLines, cutLines) : [];
  const seen = hash === null ? undefined : { path, hash, unseen };
  if (encoding === null) {
    const content = `${path} is a binary file of ${plural(size, 'byte')}. To inspect it, use Bash.`;
    return { result: { content, seen } };
  }
  if (lines.length === 0 && totalLines) {
    throw new ToolFailure(
      `${path} has only ${plural(totalLines, 'line')}, so offset ${first} is past its end.`,
    );
  }

  const last = first + lines.length - 1;
  const next = lines.length > 0 && last !== totalLines ? last + 1 : undefined;
  const shown = `Lines ${first}-${last}${totalLines === null ? '' : ` of ${totalLines}`}`;
  const content = withNotes(
    lines.map((line, index) => `${first + index}\t${line}`).join('\n'),
    lines.length === 0 && 'The file is empty.',
    next !== undefined && `${shown}. For more, use offset ${next}.`,
    cutLines.length > 0 &&
      `${plural(cutLines.length, 'long line')} cut. To see more of one, ${count === 1 || context.small ? 'use Bash' : 'read it with limit 1'}.`,
    encoding !== 'utf-8' && `The file is encoded as ${encoding}, which edits keep.`,
  );
  const details = { kind: 'read', path, startLine: first, lineCount: lines.length } as const;
  return { result: { content, details, seen }, next };
}

async function showPdf(
  { first, count, maxChars }: Range,
  hash: string | null,
  context: ToolContext,
): Promise<Excerpt> {
  const { path } = context;
  const { pages, totalPages } = await pdfPages({ path, first, count, maxChars }, context);
  if (pages.length === 0)
    throw new ToolFailure(
      `${path} has only ${plural(totalPages, 'page')}, so offset ${first} is past its end.`,
    );

  const last = first + pages.length - 1;
  const next = last < totalPages ? last + 1 : undefined;
  const blank = pages.filter((text) => text === '').length;
  const content = withNotes(
    blank < pages.length
      ? pages.map((text, index) => `--- Page ${first + index} ---\n${text}`).join('\n')
      : '',
    `Pages ${first}-${last} of ${totalPages}, text only.${next ? ` For more, use offset ${next}.` : ''}`,
    blank > 0 &&
      `No text was found on ${plural(blank, 'page')}, as in a scan. To see one, make an image of it with Bash and Read that.`,
  );
  const details = { kind: 'read', path, startLine: first, lineCount: pages.length } as const;
  const seen =
    hash === null ? undefined : { path, hash, unseen: leftOut(first, pages.length, totalPages, []) };
  return { result: { content, details, seen }, next };
}

async function showImage(range: Range, context: ToolContext): Promise<Excerpt> {
  const { sandbox, path, signal } = context;
  const { bytes, hash } = await downloadFile(sandbox, { path, maxBytes: MAX_IMAGE_FILE_BYTES }, signal);
  // It may be an error page that was downloaded in its place, or a Git LFS pointer.
  if (!isImage(bytes)) return showText(range, context);

  const { block, width, height, original } = await toModelImage(bytes, path);
  const shrunk =
    width === original.width && height === original.height ? '' : `, shown at ${width}x${height}`;
  const result: ToolResult = {
    content: [
      { type: 'text', text: `${path}: ${original.width}x${original.height} pixels${shrunk}.` },
      block,
    ],
    details: { kind: 'image', path, width, height },
    seen: { path, hash, unseen: [] },
  };
  return { result };
}

async function showNotebook(range: Range, context: ToolContext): Promise<Excerpt> {
  const { sandbox, path, signal } = context;
  const input = { path, firstCell: range.first, maxCells: range.count, maxChars: range.maxChars };
  const notebook = await sandbox.call(readNotebook, input, { signal }).catch((error: unknown) => {
    if (error instanceof OperationFailure && error.code === 'invalid') return undefined;
    throw error;
  });
  // A broken notebook is shown as it is, so that it can be mended.
  if (!notebook) return showText(range, context);

  const { cells, totalCells, hash } = notebook;
  const next = range.first + cells.length <= totalCells ? range.first + cells.length : undefined;
  const more = next ? ` For more, use offset ${next}.` : '';
  const note = `The notebook has ${plural(totalCells, 'cell')}.${more} Change them with ${context.small ? 'Edit' : 'NotebookEdit'}.`;
  const cut = cells.flatMap(({ isCut }, index) => (isCut ? [range.first + index] : []));
  const result: ToolResult = {
    content: await notebookBlocks(cells, range.first, note),
    details: { kind: 'read', path, startLine: range.first, lineCount: cells.length },
    seen: { path, hash, unseen: leftOut(range.first, cells.length, totalCells, cut) },
  };
  return { result, next };
}

/** Cells as text, with each image in its place among the outputs. */
async function notebookBlocks(cells: NotebookCell[], firstCell: number, note: string): Promise<InputBlock[]> {
  const blocks: InputBlock[] = [];
  const say = (text: string): void => {
    const last = blocks.at(-1);
    if (last?.type === 'text') last.text += `\n${text}`;
    else blocks.push({ type: 'text', text });
  };

  for (const [index, { id, type, source, outputs }] of cells.entries()) {
    say(`--- Cell ${firstCell + index} (${type}${id ? `, id ${id}` : ''}) ---\n${source}`);
    for (const { text, image } of outputs) {
      say(`--- Output ---\n${text}`);
      try {
        if (image) blocks.push((await toModelImage(Buffer.from(image, 'base64'), 'This output')).block);
      } catch (error) {
        say(`[${messageOf(error)}]`);
      }
    }
  }
  say(`[${note}]`);
  return blocks;
}

const TIME_LIMIT_SECONDS = 60;
const NODE_OPTIONS = ['--max-old-space-size=512', '--input-type=module'];
/** As an escape in JSON. */
const MAX_BYTES_PER_CHARACTER = 6;

/** The text of some pages, as many as fit in `maxChars`. The file is parsed in the sandbox. */
async function pdfPages(
  request: PdfRequest,
  { sandbox, signal }: ToolContext,
): Promise<{ pages: string[]; totalPages: number }> {
  const { path, maxChars } = request;
  const chunks: Uint8Array[] = [];
  const onBytes = limited((maxChars + 1000) * MAX_BYTES_PER_CHARACTER, path, (chunk) => chunks.push(chunk));
  const timeout = AbortSignal.timeout(TIME_LIMIT_SECONDS * 1000);
  const args = [...NODE_OPTIONS, '-', JSON.stringify(request)];
  const options = { body: await readProgram('pdf.mjs'), onBytes, signal: AbortSignal.any([signal, timeout]) };
  const { exitCode } = await sandbox
    .call(runProgram, { id: randomUUID(), command: NODE_PATH, args, cwd: '/' }, options)
    .catch((error: unknown) => {
      if (!timeout.aborted) throw error;
      throw new ToolFailure(`Reading ${path} took over ${TIME_LIMIT_SECONDS} seconds. Ask for fewer pages.`);
    });
  if (exitCode !== 0)
    throw new ToolFailure(
      `The PDF reader ended on ${path}, perhaps for lack of memory. Ask for fewer pages.`,
    );

  const reply = pdfReply.parse(JSON.parse(Buffer.concat(chunks).toString()));
  if ('pages' in reply) return reply;
  throw new ToolFailure(
    reply.failure === 'encrypted'
      ? `${path} is an encrypted PDF, which needs a password. Ask for a copy without one.`
      : `${path} is a damaged PDF and cannot be read: ${cutLine(reply.detail, 200)}`,
  );
}
