import pLimit from 'p-limit';
import { createStore } from 'zustand/vanilla';
import { backOff } from '@/components/platform/back-off';
import { type AttachedImage, MAX_IMAGE_UPLOAD_BYTES, MAX_IMAGES } from '@/lib/protocol/attachments';
import { messageOf } from '@/lib/protocol/errors';
import { isRefusal, type SessionApi } from './session-api';
import type { TypedText } from './typed-text';

type Upload = { key: number; name: string; control: AbortController };

type View = {
  images: AttachedImage[];
  uploads: Upload[];
  /** Why each of the files that were added last was not taken. */
  refusals: string[];
};

/** The images of the message being written. Each is uploaded at once, so the browser need keep only its id. */
export class DraftImages {
  readonly store;
  readonly #upload: SessionApi['uploadImage'];
  /** One at a time, so that they keep their order. */
  readonly #queue = pLimit(1);
  #lastKey = 0;

  constructor(upload: SessionApi['uploadImage'], typed: TypedText) {
    this.#upload = upload;
    this.store = createStore<View>(() => ({ images: typed.readImages(), uploads: [], refusals: [] }));
    this.store.subscribe(({ images }, before) => images === before.images || typed.saveImages(images));
  }

  add(files: File[]): void {
    this.store.setState({ refusals: [] });
    for (const file of files) {
      const { images, uploads } = this.store.getState();
      if (file.size > MAX_IMAGE_UPLOAD_BYTES) this.#refuse(`${file.name} is over the limit of 32 MB.`);
      else if (images.length + uploads.length < MAX_IMAGES) this.#enqueue(file);
      else this.#refuse(`${file.name} was left out: a message can have at most ${MAX_IMAGES} images.`);
    }
  }

  remove(id: string): void {
    this.store.setState(({ images }) => ({
      images: images.filter((image) => image.id !== id),
      refusals: [],
    }));
  }

  /** Empties the draft. */
  take(): AttachedImage[] {
    const { images } = this.store.getState();
    this.store.setState({ images: [], refusals: [] });
    return images;
  }

  putBack(returned: AttachedImage[]): void {
    this.store.setState(({ images }) => ({ images: [...returned, ...images] }));
  }

  #enqueue(file: File): void {
    const upload = { key: ++this.#lastKey, name: file.name, control: new AbortController() };
    const { signal } = upload.control;
    signal.addEventListener('abort', () =>
      this.store.setState(({ uploads }) => ({ uploads: uploads.filter((other) => other !== upload) })),
    );
    this.store.setState(({ uploads }) => ({ uploads: [...uploads, upload] }));
    void this.#queue(() => this.#send(file, signal)).finally(() => upload.control.abort());
  }

  async #send(file: File, signal: AbortSignal): Promise<void> {
    // A dropped folder cannot be read, which a request would report as a lost connection.
    const bytes = await file.arrayBuffer().catch(() => undefined);
    if (!bytes) return this.#refuse(`${file.name} cannot be read as a file.`);
    for (let failures = 0; !signal.aborted; failures++) {
      try {
        const image = await this.#upload(file.name, new Blob([bytes]), signal);
        return this.store.setState(({ images }) => ({ images: [...images, image] }));
      } catch (error) {
        if (signal.aborted) return;
        if (isRefusal(error)) return this.#refuse(messageOf(error));
        await backOff(failures, signal);
      }
    }
  }

  #refuse(reason: string): void {
    this.store.setState(({ refusals }) => ({ refusals: [...refusals, reason] }));
  }
}
