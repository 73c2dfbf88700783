import { useMutation } from '@tanstack/react-query';
import { Bot, Check, Undo2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { api } from '@/components/platform/api';
import { useSession } from '@/components/platform/session/session';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { Banner, ErrorBanner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { ConfirmDialog } from '@/components/ui/dialog';
import { countOf } from '@/components/ui/format';
import { Decisions } from './decisions';
import type { StepProps } from './step';

export function OpenMerge({ state, publishing }: StepProps): ReactNode {
  const { sessionId, layout } = useWorkspace();
  const [abandoning, setAbandoning] = useState(false);
  const working = useSession((view) => view.state?.status === 'running' || view.state?.status === 'waiting');
  const conflicts = state.conflicts.length;
  const marked = state.conflicts.some(({ kind }) => kind === 'lines');
  const handOver = useMutation({
    mutationFn: () => api.post('/sessions/{id}/publish/update/hand-over', { id: sessionId }),
    onSuccess: () => layout.bringToFront('chat'),
  });
  const disabled = working || publishing.pending !== undefined;
  return (
    <>
      <Banner tone={conflicts > 0 ? 'warning' : 'info'}>
        {conflicts > 0
          ? `The merge has conflicts in ${countOf(conflicts, 'file')}. Your commits are safe. ${marked ? 'Settle the marked lines' : 'Decide each'}, then finish it.`
          : 'The conflicts are settled. Finish the merge to commit it.'}
      </Banner>
      <Decisions state={state} publishing={publishing} />
      {conflicts > 0 && (
        <Button
          size="sm"
          variant="primary"
          icon={Bot}
          disabled={disabled}
          busy={handOver.isPending}
          onClick={() => handOver.mutate()}
        >
          Ask the agent to resolve
        </Button>
      )}
      <div className="flex flex-wrap gap-1.5 *:flex-1">
        <Button
          size="sm"
          icon={Check}
          disabled={disabled}
          busy={publishing.pending === 'commit'}
          onClick={() => publishing.start('commit', {})}
        >
          Finish merge
        </Button>
        <Button size="sm" icon={Undo2} disabled={disabled} onClick={() => setAbandoning(true)}>
          Abandon
        </Button>
      </div>
      <ErrorBanner error={handOver.error} />
      {abandoning && (
        <ConfirmDialog
          title="Abandon this merge?"
          description="The files go back to your last commit. Edits made since the merge began are kept in the git ref refs/berth/abandoned."
          action="Abandon merge"
          onConfirm={() => publishing.run('update/abandon')}
          onClose={() => setAbandoning(false)}
        />
      )}
    </>
  );
}
