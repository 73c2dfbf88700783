// What the server and the program that reads a PDF say to each other, as JSON.
import { z } from 'zod';

export interface PdfRequest {
  path: string;
  first: number;
  count: number;
  maxChars: number;
}

export const pdfReply = z.union([
  z.object({ pages: z.array(z.string()), totalPages: z.number() }),
  z.object({ failure: z.enum(['encrypted', 'broken']), detail: z.string() }),
]);
export type PdfReply = z.infer<typeof pdfReply>;
