// What can come with a person's message besides its text.
import { z } from 'zod';

export const MAX_IMAGE_UPLOAD_BYTES = 32 * 1024 * 1024;
export const MAX_IMAGES = 10;
export const MAX_SELECTION_CHARS = 50_000;

export const attachedImage = z
  .object({ id: z.string(), name: z.string(), width: z.number(), height: z.number() })
  .describe('Its bytes are at `/sessions/{id}/images/{imageId}`');
export type AttachedImage = z.infer<typeof attachedImage>;

export const lineRange = z
  .object({ first: z.int().min(1), last: z.int().min(1) })
  .refine(({ first, last }) => first <= last, 'The first line cannot come after the last');
export type LineRange = z.infer<typeof lineRange>;

export const seenFile = z.object({
  path: z.string(),
  hash: z.string(),
  unseen: z
    .array(lineRange)
    .optional()
    .describe('The lines, cells or pages that were left out or cut. Without it, all count as left out.'),
  edited: z.boolean().optional().describe('What is known of the file rests on the results before this one'),
});
export type SeenFile = z.infer<typeof seenFile>;

export const selection = z.object({
  path: z.string().min(1).max(4096).describe('Relative to the workspace'),
  lines: lineRange,
  text: z.string().min(1).max(MAX_SELECTION_CHARS).describe('As the editor shows it, saved or not'),
});
export type Selection = z.infer<typeof selection>;

/** What became of an `@path` in a message. */
export const mention = z.object({
  path: z.string().describe('As it was written'),
  kind: z.enum(['file', 'folder']),
  lines: lineRange.optional(),
  problem: z.string().optional().describe('Why it was not attached'),
  seen: seenFile.optional().describe('Content that the agent now knows'),
});
export type Mention = z.infer<typeof mention>;

export const attachments = z.object({
  images: z.array(attachedImage).optional(),
  selection: selection.optional(),
});
export type Attachments = z.infer<typeof attachments>;
