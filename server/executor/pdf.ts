// A program of its own, which the server sends to the sandbox for each read of a PDF. So the executor does not
// carry the parser, and a hostile file can harm only this process.
import { readFile } from 'node:fs/promises';
import { extractText, getDocumentProxy, getResolvedPDFJS } from 'unpdf';
import type { PdfReply, PdfRequest } from '@/lib/executor/pdf';
import { messageOf } from '@/lib/protocol/errors';
import { cutMiddle } from '@/lib/text/cut';

/** Room for the heading that is shown with each page. */
const HEADING_CHARS = 40;

async function readPages({ path, first, count, maxChars }: PdfRequest): Promise<PdfReply> {
  const pdf = await getDocumentProxy(new Uint8Array(await readFile(path)), { verbosity: 0 });
  const pages: string[] = [];
  let room = maxChars;
  for (let number = first; number < first + count && number <= pdf.numPages; number++) {
    const text = await extractText(pdf, { pages: [number] }).then(
      (page) => cutMiddle(page.text.join('').trim(), maxChars),
      (error: unknown) => `[This page is damaged: ${messageOf(error)}]`,
    );
    room -= text.length + HEADING_CHARS;
    if (room < 0 && pages.length > 0) break;
    pages.push(text);
  }
  return { pages, totalPages: pdf.numPages };
}

// PDF.js extends this global as it loads, and Node 20 lacks it. Reading text uses none of its methods.
if (!('Iterator' in globalThis))
  Object.assign(globalThis, {
    Iterator: { prototype: Object.getPrototypeOf(Object.getPrototypeOf([].keys())) },
  });
// Only the reply may go to standard output.
console.log = console.error;
await getResolvedPDFJS();
const reply = await readPages(JSON.parse(process.argv[2] ?? '')).catch(
  (error: unknown): PdfReply => ({
    failure: error instanceof Error && error.name === 'PasswordException' ? 'encrypted' : 'broken',
    detail: messageOf(error),
  }),
);
process.stdout.write(JSON.stringify(reply), () => process.exit(0));
