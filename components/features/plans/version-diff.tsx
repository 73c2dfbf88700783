import { structuredPatch } from 'diff';
import { type ReactNode, useId, useMemo } from 'react';
import { DiffView } from '@/components/content/diff-view';
import { MODES } from '@/components/platform/modes';
import { Field, Select } from '@/components/ui/field';
import { Loaded } from '@/components/ui/loaded';
import type { PlanState } from '@/lib/protocol/plans';
import type { FileDiff } from '@/lib/protocol/tool-details';
import { useVersionText } from './use-plan';

/** Comparing takes the square of this many differing lines. */
const MAX_EDITS = 2000;

function diffOf(before: string, after: string): FileDiff {
  const patch = structuredPatch('', '', `${before}\n`, `${after}\n`, '', '', { maxEditLength: MAX_EDITS });
  const hunks = patch?.hunks ?? [];
  const count = (sign: string): number =>
    hunks.flatMap(({ lines }) => lines).filter((line) => line[0] === sign).length;
  return { hunks, added: count('+'), removed: count('-'), truncated: !patch };
}

export function TextDiff({ before, after }: { before: string; after: string }): ReactNode {
  const diff = useMemo(() => diffOf(before, after), [before, after]);
  return <DiffView id={useId()} path="the plan" diff={diff} />;
}

type Props = {
  plan: PlanState;
  version: number;
  text: string;
  since: number;
  onSince: (version: number) => void;
};

export function VersionDiff({ plan, version, text, since, onSince }: Props): ReactNode {
  const before = useVersionText(plan, Math.max(1, since));
  if (version === 1)
    return (
      <p className="p-4 text-muted">This is the first version, so there is nothing to compare it with.</p>
    );
  const [from, to] = [since, version].map((each) => plan.versions[each - 1]?.nextMode);
  const earlier = plan.versions
    .slice(0, version - 1)
    .map((made) => ({ value: String(made.version), label: `Version ${made.version}` }));
  return (
    <>
      <div className="border-b px-3 py-2 *:flex-row *:items-center *:gap-2">
        <Field label="Compared with">
          <Select
            options={earlier.toReversed()}
            value={String(since)}
            onValue={(chosen) => onSince(Number(chosen))}
          />
        </Field>
      </div>
      {from && to && from !== to && (
        <p className="border-b bg-warning-soft px-3 py-2">
          The mode after approval changed from {MODES[from].label} to <strong>{MODES[to].label}</strong>.
        </p>
      )}
      <Loaded query={before} what="version">
        {(baseText) =>
          baseText === text ? (
            <p className="p-4 text-muted">The text is the same.</p>
          ) : (
            <TextDiff before={baseText} after={text} />
          )
        }
      </Loaded>
    </>
  );
}
