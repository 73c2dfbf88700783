import { posix } from 'node:path';
import { z } from 'zod';
import type { SessionEvent } from '@/lib/protocol/events';
import { type Finding, finding, placeOf, type ReviewDetails } from '@/lib/protocol/review';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { bestMatches } from '@/lib/text/best-matches';
import { lenientObject } from '@/server/tools/lenient';
import { defineTool, type Tool, ToolFailure } from '@/server/tools/tool';
import { type Changes, isCommentable, type LineRange, rangesOf } from './changes';

const MAX_FINDINGS = 50;
const RANGES_SHOWN = 12;

/** The last review that was accepted. */
export function submittedIn(events: SessionEvent[]): ReviewDetails | undefined {
  const details = events.map((event) => (event.type === 'tool.finished' ? event.details : undefined));
  return details.findLast((one) => one?.kind === 'review');
}

/** Only `labels` can be set, since a label may start a workflow or a merge. */
export function submitReview(changes: Changes, labels: string[]): Tool {
  return defineTool({
    name: 'SubmitReview',
    description:
      'Hands over the whole review. A finding must be on lines that ReadDiff shows, with no `@@` between ' +
      'them. If one is not, nothing is kept, and the error names the lines that you can use. ' +
      'A later call replaces an earlier one.',
    input: lenientObject({
      summary: z.string().trim().min(1).max(8000).describe('In Markdown'),
      findings: z.array(lenientObject(finding.shape)).max(MAX_FINDINGS).default([]),
      labels: z
        .array(z.string())
        .default([])
        .describe(`Any of: ${labels.join(', ') || '(none)'}`),
    }),
    readOnly: false,
    suits: ['review'],
    touches: () => ({ reaches: 'session' }),
    async run(review) {
      const findings = review.findings.map(tidied);
      const paths = (await changes.list()).files.map(({ path }) => path);
      const faults = review.labels
        .filter((label) => !labels.includes(label))
        .map((label) => `The label "${label}" is not one of: ${labels.join(', ') || '(none)'}.`);
      for (const one of findings) {
        const fault = await faultOf(one, changes, paths);
        if (fault) faults.push(`${placeOf(one)}: ${fault}`);
      }
      if (faults.length > 0)
        throw new ToolFailure(
          `Nothing was submitted. Mend these, and send the whole review again. What has no line in the diff belongs in the summary.\n${faults.join('\n')}`,
        );
      return {
        content: 'The review is accepted. End your turn with one short sentence.',
        details: { kind: 'review', summary: review.summary, findings, labels: [...new Set(review.labels)] },
      };
    },
  });
}

function tidied({ path, line, startLine = line, ...rest }: Finding): Finding {
  return {
    ...rest,
    path: posix.relative(WORKSPACE, posix.resolve(WORKSPACE, path)),
    line: Math.max(line, startLine),
    startLine: startLine === line ? undefined : Math.min(line, startLine),
  };
}

async function faultOf(one: Finding, changes: Changes, paths: string[]): Promise<string | undefined> {
  if (!paths.includes(one.path)) {
    const [similar] = bestMatches(paths, posix.basename(one.path), 1);
    return `this file has not changed.${similar ? ` ${similar} has.` : ''}`;
  }
  const hunks = (await changes.hunks(one.path)) ?? [];
  if (isCommentable(hunks, one)) return undefined;
  const offers = (['new', 'old'] as const).flatMap((side) => {
    const ranges = nearest(rangesOf(hunks, side), one.line).map(([first, last]) => `${first}-${last}`);
    return ranges.length > 0 ? [`side "${side}": ${ranges.join(', ')}`] : [];
  });
  return offers.length > 0
    ? `not within one range of the diff. Commentable lines on ${offers.join('; on ')}.`
    : 'the diff shows no lines of this file.';
}

function nearest(ranges: LineRange[], line: number): LineRange[] {
  const after = ranges.findLastIndex(([first]) => first <= line) + 1;
  const start = Math.max(0, Math.min(after - RANGES_SHOWN / 2, ranges.length - RANGES_SHOWN));
  return ranges.slice(start, start + RANGES_SHOWN);
}
