import { clsx } from 'clsx';
import { type ReactNode, useMemo } from 'react';
import { ExactText } from '@/components/ui/exact-text';
import { countOf } from '@/components/ui/format';
import type { FileDiff } from '@/lib/protocol/tool-details';
import { hasHiddenCharacters } from '@/lib/text/hidden-characters';
import { type DiffLine, diffLines } from '@/lib/transcript/diff-lines';
import { useDisclosure } from './contexts';
import { languageOf, useHighlight } from './use-highlight';

const PREVIEW_LINES = 20;
/** Hiding fewer lines than this behind a button would save nothing. */
const WORTH_HIDING = 6;

const CHANGES = {
  added: { sign: '+', surface: 'bg-success-soft', mark: 'text-success', Text: 'ins' },
  removed: { sign: '−', surface: 'bg-danger-soft', mark: 'text-danger', Text: 'del' },
  none: { sign: '', surface: '', mark: '', Text: 'span' },
} as const;

type Props = { id: string; path: string; diff: FileDiff };

export function DiffView({ id, path, diff }: Props): ReactNode {
  const hunks = useMemo(() => diff.hunks.map(diffLines), [diff]);
  const total = hunks.flat().length;
  const [whole, toggle] = useDisclosure(`${id}.whole`, false);
  const foldable = total >= PREVIEW_LINES + WORTH_HIDING;
  const shown = foldable && !whole ? firstLines(hunks, PREVIEW_LINES) : hunks;
  const last = hunks.at(-1)?.at(-1);
  const digits = String(Math.max(last?.oldNumber ?? 0, last?.newNumber ?? 0)).length;

  if (total === 0 && !diff.truncated)
    return <p className="px-3 py-2 text-xs text-muted">No lines changed.</p>;
  return (
    <figure aria-label={`Changes to ${path}`} className="divide-y">
      {shown.map((lines, index) => (
        <Hunk key={index} lines={lines} language={languageOf(path)} digits={digits} />
      ))}
      {diff.truncated && shown === hunks && (
        <p className="px-3 py-1 text-xs text-muted">The change is too large to show in full.</p>
      )}
      {foldable && (
        <button
          type="button"
          aria-expanded={whole}
          className="block w-full px-3 py-1 text-left text-xs text-muted -outline-offset-2 hover:bg-hover"
          onClick={toggle}
        >
          {whole ? 'Show less' : `Show ${countOf(total - PREVIEW_LINES, 'more line')}`}
        </button>
      )}
    </figure>
  );
}

export function DiffStat({
  diff: { added, removed },
}: {
  diff: Pick<FileDiff, 'added' | 'removed'>;
}): ReactNode {
  return (
    <span className="flex gap-1.5 font-mono text-xs">
      {added > 0 && <span className="text-success">+{added}</span>}
      {removed > 0 && <span className="text-danger">−{removed}</span>}
    </span>
  );
}

function firstLines(hunks: DiffLine[][], count: number): DiffLine[][] {
  const kept = new Set(hunks.flat().slice(0, count));
  return hunks.map((lines) => lines.filter((line) => kept.has(line))).filter((lines) => lines.length > 0);
}

function Hunk({
  lines,
  language,
  digits,
}: {
  lines: DiffLine[];
  language: string;
  digits: number;
}): ReactNode {
  const code = useHighlight(lines.map((line) => line.text).join('\n'), language);
  return (
    <div className="py-1 font-mono text-xs/5 [tab-size:4]">
      {lines.map(({ change, text, oldNumber, newNumber }, index) => {
        const { sign, surface, mark, Text } = CHANGES[change];
        return (
          <div key={index} className={clsx('flex px-2.5', surface)}>
            <span className="shrink-0 text-right text-muted select-none" style={{ width: `${digits}ch` }}>
              {change === 'removed' ? oldNumber : newNumber}
            </span>
            <span className={clsx('w-5 shrink-0 text-center select-none', mark)}>{sign}</span>
            <Text className="min-w-0 whitespace-pre-wrap no-underline wrap-anywhere">
              {hasHiddenCharacters(text) ? <ExactText text={text} /> : code[index]}
            </Text>
          </div>
        );
      })}
    </div>
  );
}
