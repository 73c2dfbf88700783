import { z } from 'zod';
import { type AttachedImage, attachedImage, attachments } from '@/lib/protocol/attachments';
import type { BrowserStorage } from './browser-storage';

const unsentMessage = attachments.extend({ id: z.string(), text: z.string(), at: z.number() });
export type UnsentMessage = z.infer<typeof unsentMessage>;

/** What a person typed in a session and the server does not have yet. */
export type TypedText = {
  readDraft(): string;
  saveDraft(text: string): void;
  readImages(): AttachedImage[];
  saveImages(images: AttachedImage[]): void;
  readUnsent(): UnsentMessage[];
  saveUnsent(message: UnsentMessage): void;
  forgetUnsent(id: string): void;
};

const DRAFT = 'chat-draft';
const IMAGES = 'chat-images';
/** A key per message, so that two tabs cannot overwrite each other's. */
const UNSENT = 'chat-unsent:';

export function typedTextIn(storage: BrowserStorage): TypedText {
  return {
    readDraft: () => storage.read(DRAFT, z.string()) ?? '',
    saveDraft(text) {
      // If the draft does not fit, an older one must not come back in its place.
      if (text === '' || !storage.write(DRAFT, text)) storage.write(DRAFT, undefined);
    },
    readImages: () => storage.read(IMAGES, z.array(attachedImage)) ?? [],
    saveImages: (images) => void storage.write(IMAGES, images.length > 0 ? images : undefined),
    readUnsent: () =>
      storage
        .keys()
        .filter((key) => key.startsWith(UNSENT))
        .flatMap((key) => storage.read(key, unsentMessage) ?? [])
        .sort((a, b) => a.at - b.at),
    saveUnsent: (message) => void storage.write(UNSENT + message.id, message),
    forgetUnsent: (id) => void storage.write(UNSENT + id, undefined),
  };
}
