// How much of each file an agent's history shows. Whoever replaces a text must have all of it in view.
import type { LineRange, SeenFile } from '@/lib/protocol/attachments';
import type { PayloadOf } from '@/lib/protocol/events';

export const EVERYTHING: LineRange = { first: 1, last: Number.MAX_SAFE_INTEGER };

interface View {
  /** The results that hold it. A mention has none. */
  callIds: string[];
  unseen: LineRange[];
}

export class FileViews {
  readonly #files = new Map<string, { hash: string; views: View[] }>();

  add({ path, hash, unseen, edited }: SeenFile, callId?: string): void {
    const before = this.#files.get(path);
    const earlier = before?.views ?? [];
    const kept = before?.hash === hash && !edited ? earlier : [];
    const callIds = edited ? earlier.flatMap((view) => view.callIds) : callId ? [callId] : [];
    this.#files.set(path, { hash, views: unseen ? [...kept, { callIds, unseen }] : kept });
  }

  /** Drops the views whose text has left the history. */
  reset({ results = [], content }: Partial<PayloadOf<'history.reset'>>): void {
    if (content) this.#files.clear();
    const gone = new Set(results.map(({ callId }) => callId));
    for (const file of this.#files.values())
      file.views = file.views.filter(({ callIds }) => !callIds.some((id) => gone.has(id)));
  }

  /** A reply was written before its own calls' results, so those cannot complete an earlier view for it. */
  unseen(path: string, replyCallIds: readonly string[]): LineRange[] {
    const views = this.#files.get(path)?.views ?? [];
    const earlier = views.filter(({ callIds }) => !callIds.some((id) => replyCallIds.includes(id)));
    return (earlier.length > 0 ? earlier : views).map(({ unseen }) => unseen).reduce(overlap, [EVERYTHING]);
  }
}

function overlap(some: LineRange[], others: LineRange[]): LineRange[] {
  return some
    .flatMap((a) =>
      others.map((b) => ({ first: Math.max(a.first, b.first), last: Math.min(a.last, b.last) })),
    )
    .filter(isFilled);
}

const isFilled = ({ first, last }: LineRange): boolean => first <= last;

/** What a result leaves out that shows `count` of `total` parts, and cuts those with the numbers in `cut`. */
export function leftOut(first: number, count: number, total: number, cut: number[]): LineRange[] {
  const singles = cut.map((number) => ({ first: number, last: number }));
  return [{ first: 1, last: first - 1 }, ...singles, { first: first + count, last: total }].filter(isFilled);
}

/** The same parts after `removed` parts from number `at` on have given way to `added` known ones. */
export function shifted(unseen: LineRange[], at: number, removed: number, added: number): LineRange[] {
  const moved = (number: number): number => Math.min(number + added - removed, EVERYTHING.last);
  return unseen
    .flatMap(({ first, last }) => [
      { first, last: Math.min(last, at - 1) },
      { first: moved(Math.max(first, at + removed)), last: last === EVERYTHING.last ? last : moved(last) },
    ])
    .filter(isFilled);
}
