import pLimit from 'p-limit';
import type { AttachedImage } from '@/lib/protocol/attachments';
import type { ImageBlock } from '@/lib/protocol/content';
import type { Database } from '@/server/db/database';
import { findImage, type ImageRow, insertImage } from '@/server/db/images';
import { newId } from '@/server/platform/ids';
import { Refusal } from '@/server/platform/refusal';
import { isImage, toModelImage } from '@/server/tools/image';
import { ToolFailure } from '@/server/tools/tool';

/** As base64 this is 12 MB, which stays when a history's images are thinned out. */
const MAX_MESSAGE_IMAGE_BYTES = 9_000_000;

/** A large image takes hundreds of megabytes to decode. */
const decoding = pLimit(2);

/** Shrinks an upload to the API's limits, and keeps it for a message to name. */
export async function storeImage(
  database: Database,
  sessionId: string,
  name: string,
  upload: Buffer,
): Promise<AttachedImage> {
  const { block, width, height } = await decoding(() => toModelImage(upload, name)).catch(
    (error: unknown) => {
      if (!(error instanceof ToolFailure)) throw error;
      throw new Refusal(isImage(upload) ? 400 : 415, 'invalid_image', error.message);
    },
  );
  const image = { id: newId(), name, width, height };
  const { media_type: mediaType, data } = block.source;
  insertImage(database, { ...image, sessionId, mediaType, bytes: Buffer.from(data, 'base64') });
  return image;
}

/** Refuses ids that the session does not have, and images that are too much for one message. */
export function namedImages(database: Database, sessionId: string, ids: string[]): AttachedImage[] {
  const rows = ids.map((id): ImageRow => {
    const row = findImage(database, sessionId, id);
    if (!row) throw new Refusal(400, 'unknown_image', `The session has no image "${id}". Attach it again.`);
    return row;
  });
  if (rows.reduce((sum, { bytes }) => sum + bytes.length, 0) > MAX_MESSAGE_IMAGE_BYTES) {
    throw new Refusal(
      413,
      'too_large',
      'Even when shrunk, these images are over 9 MB. Send fewer at a time.',
    );
  }
  return rows.map(({ id, name, width, height }) => ({ id, name, width, height }));
}

export function imageBlocks(database: Database, sessionId: string, images: AttachedImage[]): ImageBlock[] {
  return images
    .flatMap(({ id }) => findImage(database, sessionId, id) ?? [])
    .map(({ mediaType, bytes }) => ({
      type: 'image',
      source: { type: 'base64', media_type: mediaType, data: bytes.toString('base64') },
    }));
}
