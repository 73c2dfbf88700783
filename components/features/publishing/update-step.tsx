import { ArrowDownToLine } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button } from '@/components/ui/button';
import { countOf } from '@/components/ui/format';
import { Outcome, Step, type StepProps } from './step';

export function UpdateStep({ state, publishing }: StepProps): ReactNode {
  const { base, branch, behindBase, behindBranch, operation } = state;
  const disabled = publishing.pending !== undefined || operation !== undefined;
  const busy = publishing.pending === 'update';
  return (
    <Step title="Update" note={behindBase > 0 ? `${countOf(behindBase, 'commit')} behind` : 'Up to date'}>
      <Button
        size="sm"
        icon={ArrowDownToLine}
        disabled={disabled}
        busy={busy}
        onClick={() => publishing.start('update', {})}
      >
        <span className="truncate">Update from {base}</span>
      </Button>
      {behindBranch > 0 && (
        <Button
          size="sm"
          icon={ArrowDownToLine}
          disabled={disabled}
          onClick={() => publishing.start('update', { from: 'branch' })}
        >
          <span className="truncate">Update from {branch}</span>
        </Button>
      )}
      <Outcome publishing={publishing} of={['update', 'fetch']} />
    </Step>
  );
}
