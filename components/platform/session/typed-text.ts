import { z } from 'zod';
import type { WorkspaceStorage } from '@/components/platform/browser-storage';
import { type AttachedImage, attachedImage, attachments } from '@/lib/protocol/attachments';

const unsentMessage = attachments.extend({
  id: z.string(),
  text: z.string(),
  at: z.number(),
  /** Why Berth could not take it. It then waits for the person, and holds up nothing. */
  failure: z.string().optional(),
});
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
/** Version 0.1.0 kept the images here, and only the text in the draft. */
const IMAGES = 'chat-images';
/** A key per message, so that two tabs cannot overwrite each other's. */
const UNSENT = 'chat-unsent:';

const storedDraft = z.object({ text: z.string(), images: z.array(attachedImage) });

export function typedTextIn(storage: WorkspaceStorage): TypedText {
  const { drafts } = storage;
  let draft = drafts.read(DRAFT, storedDraft) ?? {
    text: drafts.read(DRAFT, z.string()) ?? '',
    images: storage.read(IMAGES, storedDraft.shape.images) ?? [],
  };
  const save = (change: Partial<typeof draft>): void => {
    draft = { ...draft, ...change };
    const empty = draft.text === '' && draft.images.length === 0;
    // If the draft does not fit, an older one must not come back in its place.
    if (empty || !drafts.write(DRAFT, draft)) drafts.write(DRAFT, undefined);
    storage.write(IMAGES, undefined);
  };
  return {
    readDraft: () => draft.text,
    saveDraft: (text) => save({ text }),
    readImages: () => draft.images,
    saveImages: (images) => save({ images }),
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
