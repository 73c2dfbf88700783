import type { ReactNode } from 'react';
import { Button } from '@/components/ui/button';
import { Remark, type StepProps } from './step';

const CHOICES = {
  whole: {
    cause: 'Both sides changed it, and git cannot merge it.',
    ours: 'Keep ours',
    theirs: 'Take theirs',
  },
  'only-ours': {
    cause: 'They deleted or moved it, and this session changed it.',
    ours: 'Keep it',
    theirs: 'Delete it',
  },
  'only-theirs': {
    cause: 'This session deleted or moved it, and they changed it.',
    ours: 'Delete it',
    theirs: 'Keep it',
  },
};

/** The conflicts that have no lines to settle. */
export function Decisions({ state, publishing }: StepProps): ReactNode {
  return state.conflicts.map(
    ({ path, kind }) =>
      kind !== 'lines' && (
        <fieldset key={path} className="flex min-w-0 flex-col gap-1.5">
          <legend className="font-medium wrap-anywhere">{path}</legend>
          <Remark>{CHOICES[kind].cause}</Remark>
          <div className="flex gap-1.5 *:flex-1">
            {(['ours', 'theirs'] as const).map((keep) => (
              <Button
                key={keep}
                size="sm"
                disabled={publishing.pending !== undefined}
                onClick={() => publishing.start('update/decide', { path, keep })}
              >
                {CHOICES[kind][keep]}
              </Button>
            ))}
          </div>
        </fieldset>
      ),
  );
}
