import { cutLine } from '@/lib/text/cut';
import { sharedEnds } from './changed-regions';
import { lineNumberAt } from './differences';

const MAX_TEXT_CHARS = 2_000_000;
const SHOWN_LINES = 30;
const SHOWN_LINE_CHARS = 300;
const MIN_LIKENESS = 0.5;
const LINE_NUMBER = /^ *\d+[\t→]/;

/** Why `wanted` is not in `text`, with the nearest lines. Empty if nothing comes close. */
export function explainMiss(text: string, wanted: string): string {
  const wantedLines = wanted.replace(/\n$/, '').split('\n');
  if (wantedLines.every((line) => LINE_NUMBER.test(line))) {
    const bare = wantedLines.map((line) => line.replace(LINE_NUMBER, '')).join('\n');
    if (text.includes(bare)) return 'It includes the line numbers that Read adds. Leave them out.';
  }
  if (text.length > MAX_TEXT_CHARS) return 'Find the place with Grep, and copy the text exactly.';
  if (wanted.trim() === '') return '';
  return whitespaceMiss(text, wanted) ?? nearestLines(text, wantedLines) ?? '';
}

function whitespaceMiss(text: string, wanted: string): string | undefined {
  const core = squash(wanted);
  const found = squash(text).indexOf(core);
  if (found < 0) return undefined;
  const start = offsetOfVisible(text, found);
  const end = offsetOfVisible(text, found + core.length - 1) + 1;

  // Gaps are the runs of whitespace before, between and after the same visible characters.
  const theirs = wanted.split(/\S/);
  const ours = text.slice(start, end).split(/\S/);
  ours[0] = text.slice(text.slice(0, start).trimEnd().length, start);
  ours[ours.length - 1] = /^\s*/.exec(text.slice(end))?.[0] ?? '';
  const index = theirs.findIndex((gap, at) => {
    const own = ours[at] ?? '';
    return at === 0 ? !own.endsWith(gap) : at === theirs.length - 1 ? !own.startsWith(gap) : own !== gap;
  });
  const asked = theirs[index] ?? '';
  let own = ours[index] ?? '';
  if (index === 0 && !asked.includes('\n')) own = own.slice(own.lastIndexOf('\n') + 1);

  const line = lineNumberAt(text, offsetOfVisible(text, found + Math.min(index, core.length - 1)));
  const difference = `near line ${line} the file has ${nameGap(own)} where old_string has ${nameGap(asked)}`;
  const shown = excerpt(text.split('\n'), lineNumberAt(text, start) - 1, lineNumberAt(text, end));
  return `Only whitespace differs: ${difference}. The file reads:\n${shown}`;
}

function nearestLines(text: string, wanted: string[]): string | undefined {
  const lines = text.split('\n');
  const start = placeBySameLines(lines, wanted) ?? placeByLikeness(lines, wanted);
  if (start === undefined) return undefined;

  const differing = wanted.findIndex((line, index) => !lines[start + index]?.includes(line));
  const own = lines[start + differing];
  const asked = wanted[differing];
  const detail =
    own === undefined || asked === undefined ? '' : firstDifference(own, asked, start + differing + 1);
  return `The nearest text is:\n${excerpt(lines, start, start + wanted.length)}${detail}`;
}

/** Each line that appears in both votes for an alignment, the more the longer it is. */
function placeBySameLines(lines: string[], wanted: string[]): number | undefined {
  const places = new Map(wanted.map((line, index) => [squash(line), index]));
  const votes = new Map<number, number>();
  for (const [index, line] of lines.entries()) {
    const key = squash(line);
    const place = places.get(key);
    if (place !== undefined) votes.set(index - place, (votes.get(index - place) ?? 0) + key.length);
  }
  const [best] = [...votes].sort((a, b) => b[1] - a[1]);
  return best && best[1] >= squash(wanted.join('')).length / 4 ? best[0] : undefined;
}

function placeByLikeness(lines: string[], wanted: string[]): number | undefined {
  const longest = wanted.reduce((a, b) => (b.trim().length > a.trim().length ? b : a));
  const pairs = letterPairs(longest);
  let best = { index: -1, likeness: MIN_LIKENESS };
  for (const [index, line] of lines.entries()) {
    const own = letterPairs(line);
    const shared = [...own].filter((pair) => pairs.has(pair)).length;
    const likeness = (2 * shared) / (pairs.size + own.size);
    if (likeness > best.likeness) best = { index, likeness };
  }
  return best.index < 0 ? undefined : best.index - wanted.indexOf(longest);
}

function firstDifference(own: string, asked: string, line: number): string {
  const [ours, theirs] = [own.trim(), asked.trim()];
  if (ours === theirs) return `\nOn line ${line} the whitespace around the text differs.`;
  const shared = ours.slice(0, sharedEnds(ours, theirs).head);
  const head = shared.length - (/\w*$/.exec(shared.slice(-12))?.[0].length ?? 0);
  const quote = (text: string): string =>
    JSON.stringify(
      Array.from(text.slice(head, head + 60))
        .slice(0, 24)
        .join(''),
    );
  return `\nThe first difference is on line ${line}: the file has ${quote(ours)} where old_string has ${quote(theirs)}.`;
}

function nameGap(gap: string): string {
  const names: Record<string, string> = {
    ' ': 'space',
    '\t': 'tab',
    '\n': 'line break',
    '\u00a0': 'no-break space',
  };
  const runs = (gap.match(/(\s)\1*/g) ?? []).slice(0, 6).map((run) => {
    const name = names[run.charAt(0)] ?? `U+${run.charCodeAt(0).toString(16).toUpperCase()} space`;
    return `${run.length} ${name}${run.length === 1 ? '' : 's'}`;
  });
  return runs.join(' + ') || 'no whitespace';
}

function excerpt(lines: string[], from: number, to: number): string {
  const start = Math.max(0, from);
  return lines
    .slice(start, Math.min(to, start + SHOWN_LINES))
    .map((line, index) => `${start + index + 1}\t${cutLine(line, SHOWN_LINE_CHARS)}`)
    .join('\n');
}

function squash(text: string): string {
  return text.replace(/\s+/g, '');
}

/** Where the text's visible character number `count`, from 0, is. */
function offsetOfVisible(text: string, count: number): number {
  let left = count;
  for (const word of text.matchAll(/\S+/g)) {
    if (left < word[0].length) return word.index + left;
    left -= word[0].length;
  }
  return text.length;
}

function letterPairs(line: string): Set<string> {
  const letters = squash(line.slice(0, SHOWN_LINE_CHARS)).toLowerCase();
  return new Set(Array.from({ length: letters.length - 1 }, (_, index) => letters.slice(index, index + 2)));
}
