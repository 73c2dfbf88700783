import { randomUUID } from 'node:crypto';
import { type PdfRequest, pdfReply } from '@/lib/executor/pdf';
import { runProgram } from '@/lib/executor/programs';
import { NODE_PATH } from '@/lib/executor/runtime';
import { cutLine } from '@/lib/text/cut';
import { limited } from '@/server/sandbox/download';
import { readProgram } from '@/server/sandbox/runtime-files';
import { type ToolContext, ToolFailure } from './tool';

const TIME_LIMIT_SECONDS = 60;
const NODE_OPTIONS = ['--max-old-space-size=512', '--input-type=module'];
/** As an escape in JSON. */
const MAX_BYTES_PER_CHARACTER = 6;

/** The text of some pages, as many as fit in `maxChars`. The file is parsed in the sandbox. */
export async function pdfPages(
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
