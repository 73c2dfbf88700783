// A proof as a forge shows it. Names, paths and output come from the branch, so they only ever stand in code.
import type { BlockContent, List, Paragraph, PhrasingContent } from 'mdast';
import { toMarkdown } from 'mdast-util-to-markdown';
import { type CheckResult, failureOf, ON_BASE, type Proof, shortCommit } from '@/lib/protocol/proofs';
import { cutLine, tailOf } from '@/lib/text/cut';

const LOG_LINES = 20;
const LOG_CHARS = 1500;
const CODE_CHARS = 200;
const MAX_FILES = 30;
const MARKS = { passed: '✅', failed: '❌', skipped: '➖', waiting: '⏳', running: '⏳' };

type Inline = string | PhrasingContent;

const inline = (part: Inline): PhrasingContent =>
  typeof part === 'string' ? { type: 'text', value: part } : part;
const line = (...parts: Inline[]): Paragraph => ({ type: 'paragraph', children: parts.map(inline) });
const block = (value: string): BlockContent => ({ type: 'code', lang: 'text', value });
const list = (lines: Paragraph[]): List => ({
  type: 'list',
  spread: false,
  children: lines.map((one) => ({ type: 'listItem', children: [one] })),
});
const code = (text: string): PhrasingContent => ({
  type: 'inlineCode',
  value: cutLine(text.trim().replaceAll(/[\p{Cc}\p{Cf}\u2028\u2029]/gu, ' '), CODE_CHARS),
});
const folded = (summary: string, content: BlockContent[]): BlockContent[] =>
  content.length === 0
    ? []
    : [
        { type: 'html', value: `<details><summary>${summary}</summary>` },
        ...content,
        { type: 'html', value: '</details>' },
      ];

function lineOf(check: CheckResult): Paragraph {
  const { name, command, status, durationMs, onBase } = check;
  const took = durationMs === undefined ? '' : ` ${(durationMs / 1000).toFixed(1)} s.`;
  const why = status === 'failed' ? ` ${failureOf(check)}${onBase ? ` ${ON_BASE[onBase]}` : ''}` : '';
  const standing = status === 'passed' || status === 'failed' || status === 'skipped' ? ` ${status}.` : '';
  return line(`${MARKS[status]} `, code(name), ' (', code(command), `)${standing}${took}${why}`);
}

function touchedIn({ touched, totalTouched, baseCommit }: Proof): BlockContent[] {
  if (totalTouched === 0)
    return baseCommit ? [line('The change touches no test or configuration file.')] : [];
  const shown = touched
    .slice(0, MAX_FILES)
    .map(({ path, kind, change }) => line(code(path), ` (${kind}, ${change})`));
  const more = totalTouched > shown.length ? [line(`and ${totalTouched - shown.length} more`)] : [];
  return [
    line('The change touches these test and configuration files, which can sway a check:'),
    list([...shown, ...more]),
  ];
}

function resultOf(proof: Proof, link: string): BlockContent[] {
  const { status, commit, checks, problem } = proof;
  return [
    { type: 'heading', depth: 3, children: [inline(`Proof ${status}`)] },
    line(
      `Berth's server ${status === 'running' ? 'is running' : 'ran'} the project's checks on `,
      code(shortCommit(commit)),
      ` in a fresh sandbox${proof.prepared ? ', over the prepared workspace' : ''}. The logs are in `,
      { type: 'link', url: link, children: [inline('the session')] },
      '.',
    ),
    list(checks.map(lineOf)),
    ...(problem ? [line('They did not all run:'), block(problem)] : []),
    ...touchedIn(proof),
  ];
}

function outputOf({ setup, checks, notes }: Proof): BlockContent[] {
  const failed = [...(setup ? [setup] : []), ...checks].filter(
    ({ status, log }) => status === 'failed' && log.trim(),
  );
  const ends = failed.flatMap(({ name, log }) => [
    line(code(name)),
    block(tailOf(log.trimEnd().split('\n').slice(-LOG_LINES).join('\n'), LOG_CHARS)),
  ]);
  return [
    ...folded('The end of what failed', ends),
    ...folded('Notes', notes.length > 0 ? [block(cutLine(notes.join('\n'), LOG_CHARS))] : []),
  ];
}

const written = (children: BlockContent[]): string =>
  toMarkdown({ type: 'root', children }, { bullet: '-' }).trimEnd();

/** `remarks` are Berth's own sentences. */
export function commentOn(proof: Proof | undefined, link: string, remarks: string[]): string {
  const result = proof ? [...resultOf(proof, link), ...outputOf(proof)] : [];
  return written([...result, ...remarks.map((remark) => line(remark))]);
}

/** A description is people's to edit, so Berth writes it once. */
export function sectionOn(proof: Proof, link: string): string {
  return written([
    ...resultOf(proof, link),
    line('That was at the opening. A comment below is kept current.'),
  ]);
}
