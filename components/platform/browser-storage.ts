import { z, type ZodType } from 'zod';

/** One corner of the browser's storage, which may be full, switched off or hold an older shape. */
export type BrowserStorage = {
  read<Value>(key: string, schema: ZodType<Value>): Value | undefined;
  /** Says whether the value was kept. `undefined` removes the key. */
  write(key: string, value: unknown): boolean;
  keys(): string[];
};

/** Text that is being written goes in `drafts`, where one window cannot overwrite another's. */
export type WorkspaceStorage = BrowserStorage & { drafts: BrowserStorage };

function attempt<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** What this browser remembers of one person's view of one session, or of one teammate in it. */
export function workspaceStorage(userId: string, sessionId: string, teammateId?: string): WorkspaceStorage {
  const prefix = `berth:workspace:${userId}:${sessionId}:${teammateId ? `${teammateId}:` : ''}`;
  const shared = browserStorage(prefix);
  return { ...shared, drafts: windowDrafts(shared, browserStorage(prefix, 'sessionStorage')) };
}

export function browserStorage(
  prefix: string,
  area: 'localStorage' | 'sessionStorage' = 'localStorage',
): BrowserStorage {
  return {
    read: (key, schema) =>
      attempt(() => schema.parse(JSON.parse(globalThis[area].getItem(prefix + key) ?? ''))),
    write: (key, value) =>
      attempt(() => {
        if (value === undefined) globalThis[area].removeItem(prefix + key);
        else globalThis[area].setItem(prefix + key, JSON.stringify(value));
        return true;
      }) ?? false,
    keys: () =>
      (attempt(() => Object.keys(globalThis[area])) ?? [])
        .filter((key) => key.startsWith(prefix))
        .map((key) => key.slice(prefix.length)),
  };
}

export function forget(storage: WorkspaceStorage): void {
  for (const part of [storage, storage.drafts]) for (const key of part.keys()) part.write(key, undefined);
}

/** Parts a draft's key from its window's name. No path holds it. */
const OF_WINDOW = '\0';

const placedDraft = z.object({ slot: z.string(), value: z.unknown() });
type PlacedDraft = z.infer<typeof placedDraft>;

const keyOf = (slot: string): string => slot.split(OF_WINDOW, 1).join('');

/**
 * Keeps a draft for each window. It has a slot of its own in `shared`, which outlives the window, and a copy in
 * `own`, by which a reload finds it. A window that has none starts from the newest of the others, and takes that
 * one's place when it writes, unless the other has changed since.
 */
export function windowDrafts(shared: BrowserStorage, own: BrowserStorage): BrowserStorage {
  // New with each load, since a duplicated tab inherits `own`.
  const name = `${Date.now()}.${Math.random()}`;
  const shown = new Map<string, PlacedDraft>();

  const at = (slot: string): PlacedDraft => ({ slot, value: shared.read(slot, z.unknown()) });
  const newest = (key: string): PlacedDraft | undefined => {
    const slots = shared.keys().filter((slot) => keyOf(slot) === key);
    const slot = slots.toSorted().at(-1);
    return slot === undefined ? undefined : at(slot);
  };
  const isIntact = ({ slot, value }: PlacedDraft): boolean =>
    JSON.stringify(at(slot).value) === JSON.stringify(value);

  return {
    read(key, schema) {
      const draft = own.read(key, placedDraft) ?? newest(key);
      if (draft) shown.set(key, draft);
      return schema.safeParse(draft?.value).data;
    },
    write(key, value) {
      const slot = key + OF_WINDOW + name;
      const before = shown.get(key);
      const taken = before && before.slot !== slot && isIntact(before) ? before : undefined;
      // It goes first, because there may be room for only one of the two.
      if (taken) shared.write(taken.slot, undefined);
      const kept = shared.write(slot, value);
      if (kept) shown.delete(key);
      else if (taken) shared.write(taken.slot, taken.value);
      if (value === undefined || !own.write(key, { slot, value })) own.write(key, undefined);
      return kept;
    },
    keys: () => [...new Set([...shared.keys().map(keyOf), ...own.keys()])],
  };
}
