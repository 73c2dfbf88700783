import type { BrowserStorage } from '@/components/platform/browser-storage';
import { countOf } from '@/components/ui/format';

/** By the keys that hold them. A teammate's have its id in front, and a window's its own behind. */
const KINDS: [key: RegExp, one: string, many?: string][] = [
  [/^draft:/, 'file with unsaved changes', 'files with unsaved changes'],
  [/^(?!draft:)(?:[^:]+:)?chat-(?:draft|unsent:)/, 'unsent message'],
  [/^(?:review-comment:|plan-note)/, 'unsent comment'],
  [/^plan-draft/, 'edit of the plan', 'edits of the plan'],
];

/** What a person typed in a session that only this browser has. */
export function unsavedText(storage: BrowserStorage): string[] {
  const keys = [...new Set(storage.keys().map((key) => key.split('\0')[0] ?? ''))];
  return KINDS.flatMap(([pattern, one, many]) => {
    const count = keys.filter((key) => pattern.test(key)).length;
    return count > 0 ? [countOf(count, one, many)] : [];
  });
}
