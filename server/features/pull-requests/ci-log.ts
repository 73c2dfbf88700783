// Makes a CI log fit a model's window, and keeps the parts that tell why it failed.
import { stripVTControlCharacters } from 'node:util';
import { cutLine } from '@/lib/text/cut';
import type { Check, ForgeClient } from '@/server/features/forge';
import type { Scanner } from '@/server/secrets/scanner';

export const MAX_LOG_MB = 1;
const MAX_LINE_CHARS = 500;
const BEFORE = 3;
const AFTER = 12;
/** What a note on left-out lines takes at most. */
const GAP_CHARS = 50;

/** Runners put the time before each line, and GitLab marks its sections. */
const RUNNER_PREFIX =
  /^\uFEFF?(?:\d{4}-\d\d-\d\dT[\d:.]+Z(?: \d\d[OE][+ ]| ))?(?:section_(?:start|end):\S+)?/;
const FAILURE =
  /^not ok\b|^\s*[✕✖✗×●]|\b(?:FAIL(?:ED|URE)?|ERROR|Traceback|panicked)\b|(?:\berror|Error|Exception|\bpanic|\bfatal)(?: TS\d+|\[\w+\]| \[\w+\])?:|^##\[error\]|^npm (?:ERR!|error)/;

interface Excerpt {
  text: string;
  whole: boolean;
  lines: number;
}

/** Nothing if the forge keeps no log. With `cut`, it had more than `MAX_LOG_MB`, and only its end was read. */
export async function logExcerpt(
  client: ForgeClient,
  scanner: Scanner,
  check: Check,
  { room, from }: { room: number; from?: number },
): Promise<(Excerpt & { cut: boolean }) | undefined> {
  const log = await client.checkLog(check, MAX_LOG_MB * 1024 * 1024);
  // Masked first, since a cut could leave half of a secret, which no longer looks like one.
  return log && { ...excerptOf(await scanner.redact(plainLog(log.text)), room, from), cut: log.cut };
}

/** The log as a terminal would leave it: no colours, and only the last state of a progress bar. */
export function plainLog(log: string): string {
  return stripVTControlCharacters(log)
    .split('\n')
    .map((whole) => {
      const line = whole.trimEnd();
      return line.slice(line.lastIndexOf('\r') + 1).replace(RUNNER_PREFIX, '');
    })
    .join('\n')
    .trimEnd();
}

/**
 * Half of the room is for the first lines that look like failures, since later ones often only follow from them, and
 * the rest for the end. With `from`, it gives the lines from that one on instead. Lines count from 1.
 */
export function excerptOf(log: string, room: number, from?: number): Excerpt {
  const lines = log.split('\n').map((line) => cutLine(line, MAX_LINE_CHARS));
  const kept = new Set<number>();
  let left = room - 2 * GAP_CHARS;
  const keep = (index: number, reserve = 0): boolean => {
    const line = lines[index];
    if (line === undefined) return false;
    if (kept.has(index)) return true;
    if (left - line.length - 1 < reserve) return false;
    left -= line.length + 1;
    kept.add(index);
    return true;
  };

  if (from !== undefined) {
    for (let index = from - 1; keep(index); index++);
  } else {
    const reserve = left / 2;
    failures: for (const [at, line] of lines.entries()) {
      if (!FAILURE.test(line)) continue;
      const start = Math.max(0, at - BEFORE);
      if (start > 0 && !kept.has(start - 1)) left -= GAP_CHARS;
      for (let index = start; index <= Math.min(at + AFTER, lines.length - 1); index++)
        if (!keep(index, reserve)) break failures;
    }
    for (let index = lines.length - 1; keep(index); index--);
  }

  const shown: string[] = [];
  let next = 0;
  for (const index of [...[...kept].sort((a, b) => a - b), lines.length]) {
    if (index > next) shown.push(`[lines ${next + 1}-${index} left out]`);
    shown.push(...lines.slice(index, index + 1));
    next = index + 1;
  }
  return { text: shown.join('\n'), whole: kept.size === lines.length, lines: lines.length };
}
