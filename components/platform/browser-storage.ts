import type { ZodType } from 'zod';
import { windowDrafts } from './window-drafts';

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
