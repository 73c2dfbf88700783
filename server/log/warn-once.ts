import { cutLine } from '@/lib/text/cut';
import type { Database } from '@/server/db/database';
import { eventsOfTypes } from '@/server/db/events';
import type { SessionLog } from './session-log';

const MAX_LINE_CHARS = 500;
const MAX_LINES = 20;

const posted = new WeakMap<SessionLog, Set<string>>();

/** Shows people, in one notice, the warnings that this session has not shown yet, also before a restart. */
export function warnOnce(database: Database, log: SessionLog, warnings: string[]): void {
  if (warnings.length === 0) return;
  const shown = posted.get(log) ?? new Set(postedLines(database, log));
  posted.set(log, shown);
  const all = [...new Set(warnings.map((warning) => cutLine(warning.replace(/\s+/g, ' '), MAX_LINE_CHARS)))];
  const more = all.length > MAX_LINES ? [`There are ${all.length - MAX_LINES} more warnings.`] : [];
  const lines = [...all.slice(0, MAX_LINES), ...more].filter((line) => !shown.has(line));
  if (lines.length === 0) return;
  for (const line of lines) shown.add(line);
  log.notify('warning', lines.join('\n'));
}

function postedLines(database: Database, { sessionId }: SessionLog): string[] {
  return eventsOfTypes(database, sessionId, ['notice.posted']).flatMap(({ text }) => text.split('\n'));
}
