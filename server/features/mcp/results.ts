import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { writeFile } from '@/lib/executor/files';
import { OUTPUT_FOLDER, SCRATCH_OUTPUT_FOLDER } from '@/lib/executor/operation';
import type { ImageBlock, InputBlock } from '@/lib/protocol/content';
import { messageOf } from '@/lib/protocol/errors';
import { cutMiddle } from '@/lib/text/cut';
import { newId } from '@/server/platform/ids';
import { isImage, toModelImage } from '@/server/tools/image';
import type { ToolContext, ToolResult } from '@/server/tools/tool';
import { withNotes } from '@/server/tools/wording';
import { markNumbers, unmarkNumbers } from './exact-numbers';

/** Leaves room for notes under the pipeline's cap. */
const MAX_TEXT_CHARS = 36_000;
const MAX_IMAGES = 10;

/** Looser than the SDK's, which fails a whole result over one block that it does not know. */
export const callResult = z.object({
  content: z.array(z.unknown()).catch([]),
  structuredContent: z.unknown().optional(),
  isError: z.boolean().catch(false),
});
export type CallResult = z.infer<typeof callResult>;

const optional = z.string().optional().catch(undefined);
const block = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), text: z.string() }),
  z.object({ type: z.enum(['image', 'audio']), data: z.string(), mimeType: optional }),
  z.object({ type: z.literal('resource_link'), uri: z.string(), name: optional, description: optional }),
  z.object({
    type: z.literal('resource'),
    resource: z.object({ uri: z.string(), mimeType: optional, text: optional, blob: optional }),
  }),
]);

/** Text, or the bytes of an image. */
type Piece = string | Buffer;

export async function toToolResult(
  { content, structuredContent, isError }: CallResult,
  notes: string[],
  context: Pick<ToolContext, 'sandbox' | 'signal'>,
): Promise<ToolResult> {
  const pieces = content.flatMap(piecesOf);
  const texts = pieces.filter((piece) => typeof piece === 'string');
  if (!addsNothing(structuredContent, texts, content)) texts.push(jsonOf(structuredContent));

  const pictures = pieces.filter((piece) => typeof piece !== 'string');
  // The API takes only text in an error.
  const shown = pictures.slice(0, isError ? 0 : MAX_IMAGES);
  if (shown.length < pictures.length) texts.push(`[Images left out: ${pictures.length - shown.length}]`);
  const images: ImageBlock[] = [];
  for (const [index, bytes] of shown.entries()) {
    await toModelImage(bytes, `Image ${index + 1}`).then(
      (image) => images.push(image.block),
      (error: unknown) => texts.push(`[${messageOf(error)}]`),
    );
  }

  const said = await capped(texts.join('\n').trim(), context);
  const nothing = isError ? 'The tool failed and gave no reason.' : 'The tool returned nothing.';
  const text = withNotes(said, said === '' && images.length === 0 && nothing, ...notes);
  const blocks: InputBlock[] = text === '' ? images : [{ type: 'text', text }, ...images];
  return { content: blocks, isError };
}

const jsonOf = (data: unknown, indent?: number): string => unmarkNumbers(JSON.stringify(data, null, indent));

/** Most servers repeat their data as text. One whose value is no object wraps it, as in `{"result": [...]}`. */
function addsNothing(data: unknown, texts: string[], content: unknown[]): boolean {
  if (data === undefined || data === null) return true;
  const parsed = texts.map(dataIn);
  const readings = [...texts, ...parsed, texts, parsed, content, ...content];
  const fields = typeof data === 'object' ? Object.values(data) : [];
  const forms = fields.length === 1 ? [data, ...fields] : [data];
  if (content.length > 0 && forms.some((form) => readings.some((read) => isDeepStrictEqual(read, form))))
    return true;
  return typeof data === 'object' && [0, 2].some((indent) => texts.join('\n').includes(jsonOf(data, indent)));
}

function dataIn(text: string): unknown {
  try {
    return JSON.parse(markNumbers(text));
  } catch {
    return undefined;
  }
}

function piecesOf(written: unknown): Piece[] {
  const { data: known } = block.safeParse(written);
  if (!known) return ['[A block of an unknown kind is left out]'];
  switch (known.type) {
    case 'text':
      return [known.text];
    case 'image':
    case 'audio':
      return [decoded(known.data, known.mimeType ?? known.type)];
    case 'resource_link':
      return [[`[Resource ${known.uri}]`, known.name, known.description].filter(Boolean).join(' ')];
    case 'resource': {
      const { uri, mimeType = 'unknown type', text, blob = '' } = known.resource;
      return [`[Resource ${uri}]`, text ?? decoded(blob, mimeType)];
    }
  }
}

function decoded(base64: string, mimeType: string): Piece {
  const bytes = Buffer.from(base64, 'base64');
  if (isImage(bytes)) return bytes;
  if (/^text\/|json|xml\b/.test(mimeType)) return bytes.toString();
  return `[${bytes.length} bytes of ${mimeType}, which cannot be shown]`;
}

/** Like a command's output: head and tail, and a file that holds it all. */
async function capped(
  text: string,
  { sandbox, signal }: Pick<ToolContext, 'sandbox' | 'signal'>,
): Promise<string> {
  if (text.length <= MAX_TEXT_CHARS) return text;
  const saveIn = async (folder: string): Promise<string> => {
    const path = `${folder}/mcp-${newId().slice(0, 8)}.log`;
    await sandbox.call(writeFile, { path }, { body: Buffer.from(text), signal });
    return `Cut from ${text.length} characters. All of it is in ${path}; use Grep or Read on that file.`;
  };
  const note = await saveIn(OUTPUT_FOLDER)
    .catch(() => saveIn(SCRATCH_OUTPUT_FOLDER))
    .catch(() => undefined);
  return cutMiddle(text, MAX_TEXT_CHARS, note);
}
