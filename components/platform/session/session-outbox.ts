import pLimit from 'p-limit';
import { createStore } from 'zustand/vanilla';
import { backOff } from '@/components/platform/frame-socket';
import {
  type AttachedImage,
  type Attachments,
  MAX_IMAGE_UPLOAD_BYTES,
  MAX_IMAGES,
  type Selection,
} from '@/lib/protocol/attachments';
import { messageOf } from '@/lib/protocol/errors';
import { MAX_MESSAGE_BYTES } from '@/lib/protocol/sessions';
import { isFault, isRefusal, type SessionApi } from './session-api';
import type { TypedText, UnsentMessage } from './typed-text';

export type OutgoingMessage = UnsentMessage & {
  /** The server has it, and the stream has yet to say so. */
  accepted: boolean;
  /** Left over from an earlier visit, in which the server may have got it. */
  restored: boolean;
};

export type OutboxView = {
  draft: string;
  messages: readonly OutgoingMessage[];
  /** Why the message that went back into the draft was refused. */
  refusal: string | undefined;
  /** Why sending is being tried again. */
  delay: string | undefined;
};

/** After so many faults of Berth's own, the message is taken for their cause. */
const MAX_FAULTS = 3;

/** Holds a person's words from the first key until the server has stored them, and sends them in order. */
export class Outbox {
  readonly store;
  readonly images: DraftImages;
  readonly #post: SessionApi['postMessage'];
  readonly #typed: TypedText;
  #signal: AbortSignal | undefined;
  #sending = false;
  /** Ends the wait before the next try. */
  #pause = new AbortController();

  constructor(api: Pick<SessionApi, 'postMessage' | 'uploadImage'>, typed: TypedText) {
    this.#post = (message) => api.postMessage(message);
    this.images = new DraftImages((...upload) => api.uploadImage(...upload), typed);
    this.#typed = typed;
    this.store = createStore<OutboxView>(() => ({
      draft: typed.readDraft(),
      messages: typed.readUnsent().map((message) => ({ ...message, accepted: false, restored: true })),
      refusal: undefined,
      delay: undefined,
    }));
  }

  start(signal: AbortSignal): void {
    this.#signal = signal;
    void this.#drain();
  }

  setDraft(draft: string): void {
    this.#typed.saveDraft(draft);
    this.store.setState({ draft, refusal: undefined });
  }

  /** Puts a message in front of whatever is being typed. */
  returnToDraft(text: string): void {
    this.setDraft([text, this.store.getState().draft].filter(Boolean).join('\n\n'));
  }

  /** Says whether it went. */
  sendDraft(selection?: Selection): boolean {
    const { draft } = this.store.getState();
    const { images, uploads } = this.images.store.getState();
    if (uploads.length > 0) return this.#refuse('An image was still uploading. Send again once it shows.');
    if (!draft.trim() && images.length === 0) return false;
    if (new Blob([draft]).size > MAX_MESSAGE_BYTES) {
      return this.#refuse('A message can be at most 1 MB. Put long text in a file instead.');
    }
    this.send(draft.trimEnd(), { images: this.images.take(), selection });
    this.setDraft('');
    return true;
  }

  send(text: string, attachments: Attachments = {}): void {
    const last = this.store.getState().messages.at(-1);
    const message = {
      id: newMessageId(),
      text,
      ...attachments,
      at: Math.max(Date.now(), (last?.at ?? 0) + 1),
    };
    this.#typed.saveUnsent(message);
    this.#update((messages) => [...messages, { ...message, accepted: false, restored: false }]);
    void this.#drain();
  }

  /** For a message that has failed. It keeps its id, since the server may have stored it after all. */
  retry(id: string): void {
    this.#setFailure(id, undefined);
    void this.#drain();
  }

  /** Gives up on a message, so that those behind it can go. */
  discard(id: string): void {
    this.#remove(id);
    this.#pause.abort();
  }

  /** As `discard`, and its text and images go back into the draft. */
  takeBack({ id, text, images = [] }: UnsentMessage): void {
    this.returnToDraft(text);
    this.images.putBack(images);
    this.discard(id);
  }

  /** Lets go of the messages that the session now shows as its own. */
  confirm(isShown: (id: string) => boolean): void {
    for (const { id } of this.store.getState().messages) if (isShown(id)) this.#remove(id);
  }

  async #drain(): Promise<void> {
    if (this.#sending) return;
    this.#sending = true;
    while (this.#signal && !this.#signal.aborted) {
      const message = this.store.getState().messages.find(isDue);
      if (!message) break;
      await this.#deliver(message, this.#signal);
      this.store.setState({ delay: undefined });
    }
    this.#sending = false;
  }

  /** Tries until the message is taken, refused, failed or discarded. The id makes that safe. */
  async #deliver(message: OutgoingMessage, signal: AbortSignal): Promise<void> {
    const { id, text, images = [], selection } = message;
    const isHeld = (): boolean => this.store.getState().messages.includes(message);
    for (let failures = 0, faults = 0; isHeld() && !signal.aborted; failures++) {
      try {
        await this.#post({ id, text, imageIds: images.map((image) => image.id), selection });
        return this.#accept(message);
      } catch (error) {
        if (!isHeld()) return;
        if (isRefusal(error)) {
          this.takeBack(message);
          return void this.#refuse(messageOf(error));
        }
        if (isFault(error) && ++faults >= MAX_FAULTS) return this.#setFailure(id, messageOf(error));
        this.store.setState({ delay: messageOf(error) });
        this.#pause = new AbortController();
        await backOff(failures, AbortSignal.any([signal, this.#pause.signal]));
      }
    }
  }

  #accept({ id, restored }: OutgoingMessage): void {
    this.#typed.forgetUnsent(id);
    // A restored message may have been delivered long ago, on a page of the transcript that is not loaded.
    if (restored) this.#remove(id);
    else this.#update((messages) => messages.map((m) => (m.id === id ? { ...m, accepted: true } : m)));
  }

  #setFailure(id: string, failure: string | undefined): void {
    this.#update((messages) => messages.map((m) => (m.id === id ? { ...m, failure } : m)));
    const changed = this.store.getState().messages.find((message) => message.id === id);
    if (changed) this.#typed.saveUnsent(changed);
  }

  #refuse(refusal: string): false {
    this.store.setState({ refusal });
    return false;
  }

  #remove(id: string): void {
    this.#typed.forgetUnsent(id);
    this.#update((messages) => messages.filter((message) => message.id !== id));
  }

  #update(change: (messages: readonly OutgoingMessage[]) => OutgoingMessage[]): void {
    this.store.setState(({ messages }) => ({ messages: change(messages) }));
  }
}

function isDue({ accepted, failure }: OutgoingMessage): boolean {
  return !accepted && failure === undefined;
}

/** `crypto.randomUUID` exists only on HTTPS and localhost. */
function newMessageId(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('');
}

type Upload = { key: number; name: string; control: AbortController };

type View = {
  images: AttachedImage[];
  uploads: Upload[];
  /** Why each of the files that were added last was not taken. */
  refusals: string[];
};

/** The images of the message being written. Each is uploaded at once, so the browser need keep only its id. */
class DraftImages {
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
