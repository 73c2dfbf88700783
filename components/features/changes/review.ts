import { z } from 'zod';
import { createStore } from 'zustand/vanilla';
import type { BrowserStorage } from '@/components/platform/browser-storage';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { toastError } from '@/components/ui/toast';
import { changeScope, type FileChange } from '@/lib/protocol/changes';
import { type LineComment, lineComment, type Place } from './comments';

const STATE = 'review';
/** A key per comment, so that two tabs cannot overwrite each other's. */
const COMMENT = 'review-comment:';
const MAX_UNDOABLE = 50;

const remembered = z.object({
  scope: changeScope,
  inline: z.boolean(),
  /** Each path with the stamp that its file had when it was marked. */
  viewed: z.array(z.tuple([z.string(), z.string()])),
  /** Oldest first. */
  reverts: z.array(z.object({ id: z.string(), path: z.string(), whole: z.boolean() })),
});
type Remembered = z.infer<typeof remembered>;
export type Revert = Remembered['reverts'][number];

/** A wish to see a file. Each is a new object, so that asking twice is noticed. */
export type Opening = { path: string; focus?: boolean; at?: 'last' | LineComment };

type ReviewState = Remembered & {
  opening?: Opening;
  comments: LineComment[];
  /** The id of the comment that is being written. */
  editing?: string;
};

export function isViewed(viewed: Remembered['viewed'], { path, stamp }: FileChange): boolean {
  return viewed.some((mark) => mark[0] === path && mark[1] === stamp);
}

/** One person's review of a session's changes. It lives in their browser until they send it. */
export class Review {
  readonly store;
  readonly #storage: BrowserStorage;

  constructor(storage: BrowserStorage) {
    this.#storage = storage;
    this.store = createStore<ReviewState>(() => ({
      ...(storage.read(STATE, remembered) ?? { scope: 'session', inline: false, viewed: [], reverts: [] }),
      comments: storage
        .keys()
        .filter((key) => key.startsWith(COMMENT))
        .flatMap((key) => storage.read(key, lineComment) ?? []),
    }));
  }

  set(change: Partial<Remembered>): void {
    this.store.setState(change);
    this.#storage.write(STATE, remembered.parse(this.store.getState()));
  }

  open(opening: Opening): void {
    this.finishComment();
    this.store.setState({ opening });
  }

  markViewed({ path, stamp }: FileChange, viewed: boolean): void {
    const others = this.store.getState().viewed.filter((mark) => mark[0] !== path);
    this.set({ viewed: viewed ? [...others, [path, stamp]] : others });
  }

  noteRevert(revert: Revert): void {
    this.set({ reverts: [...this.store.getState().reverts, revert].slice(-MAX_UNDOABLE) });
  }

  forgetRevert(id: string): void {
    this.set({ reverts: this.store.getState().reverts.filter((revert) => revert.id !== id) });
  }

  startComment(place: Place): void {
    this.finishComment();
    const at = Date.now();
    const comment = { ...place, id: `${at}-${Math.random().toString(36).slice(2)}`, at, text: '' };
    this.store.setState(({ comments }) => ({ comments: [...comments, comment], editing: comment.id }));
  }

  editComment(id: string): void {
    this.finishComment();
    this.store.setState({ editing: id });
  }

  /** Called for every key, so a reload loses nothing. */
  changeComment(comment: LineComment): void {
    if (!this.#storage.write(COMMENT + comment.id, comment.text.trim() ? comment : undefined)) {
      toastError('This browser has no room to keep your comments. Send them before you leave the page.');
    }
    this.store.setState(({ comments }) => ({
      comments: comments.map((other) => (other.id === comment.id ? comment : other)),
    }));
  }

  /** One without words is dropped. */
  finishComment(): void {
    this.store.setState(({ comments }) => ({
      comments: comments.filter(({ text }) => text.trim()),
      editing: undefined,
    }));
  }

  removeComments(gone: readonly LineComment[]): void {
    for (const { id } of gone) this.#storage.write(COMMENT + id, undefined);
    this.store.setState(({ comments }) => ({
      comments: comments.filter((one) => !gone.some(({ id }) => id === one.id)),
    }));
  }
}

/** Outside React, since the list and the diff are in different panes. */
const reviews = new WeakMap<BrowserStorage, Review>();

export function useReview(): Review {
  const { storage } = useWorkspace();
  const review = reviews.get(storage) ?? new Review(storage);
  reviews.set(storage, review);
  return review;
}
