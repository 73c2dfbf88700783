import { GitMerge } from 'lucide-react';
import type { ReactNode } from 'react';
import { useSessionRights } from '@/components/platform/session/session-rights';
import { Button } from '@/components/ui/button';
import { Outcome, Remark, Step, type StepProps } from './step';

/** With no remote, this is how later sessions come to start from the work. */
export function MergeStep({ state, publishing }: StepProps): ReactNode {
  const maintains = useSessionRights()?.maintain === true;
  const { pushedCommit, defaultBranch, isMerged, blocked } = state;
  return (
    <Step title="Merge" note={isMerged ? 'Merged' : pushedCommit ? undefined : 'Push first'}>
      <Button
        size="sm"
        icon={GitMerge}
        disabled={!maintains || !pushedCommit || isMerged || Boolean(blocked ?? publishing.pending)}
        busy={publishing.pending === 'fast-forward'}
        onClick={() => pushedCommit && publishing.start('fast-forward', { commit: pushedCommit })}
      >
        Merge into {defaultBranch}
      </Button>
      <Remark>
        New sessions start from {defaultBranch}.{!maintains && ' Only a maintainer can merge into it.'}
      </Remark>
      <Outcome publishing={publishing} of={['fast-forward']} />
    </Step>
  );
}
