import { ArrowUp, ArrowUpFromLine, Check } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Banner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { ConfirmDialog } from '@/components/ui/dialog';
import { countOf } from '@/components/ui/format';
import { keyboardScrollable } from '@/components/ui/keyboard-scrollable';
import { Outcome, Remark, Step, type StepProps } from './step';

export function PushStep({ state, publishing }: StepProps): ReactNode {
  const { branch, checkedOut, commits, unpushed, pushedCommit, head, behindBranch, remote } = state;
  const [overwriting, setOverwriting] = useState<string | null>(null);
  const isPushed = pushedCommit !== null && pushedCommit === head;
  const hasWork = !isPushed && (commits.length > 0 || pushedCommit !== null);
  const disabled = !hasWork || Boolean(publishing.pending ?? state.blocked ?? state.operation);
  return (
    <Step title="Push" note={isPushed ? 'Pushed' : unpushed > 0 ? `${unpushed} to push` : undefined}>
      {commits.length === 0 ? (
        <Remark>No commits beyond {state.base}.</Remark>
      ) : (
        <ul aria-label="Commits" ref={keyboardScrollable} className="max-h-40 overflow-y-auto">
          {commits.map(({ id, subject, pushed }) => (
            <li
              key={id}
              title={`${id.slice(0, 8)} ${subject}`}
              className="relative flex h-6 items-center gap-1.5"
            >
              {pushed ? (
                <Check aria-hidden size={13} className="shrink-0 text-success" />
              ) : (
                <ArrowUp aria-hidden size={13} className="shrink-0 text-accent" />
              )}
              <span className="truncate">{subject}</span>
              <span className="sr-only">{pushed ? ', pushed' : ', not pushed'}</span>
            </li>
          ))}
        </ul>
      )}
      {checkedOut !== branch && (
        <Remark>
          {checkedOut ?? 'A commit on no branch'} is checked out. It is pushed as {branch}.
        </Remark>
      )}
      <Button
        size="sm"
        variant={hasWork && state.uncommitted === 0 ? 'primary' : 'secondary'}
        icon={ArrowUpFromLine}
        disabled={disabled}
        busy={publishing.pending === 'push'}
        onClick={() => publishing.start('push')}
      >
        <span className="truncate">Push {branch}</span>
      </Button>
      {!remote && <Remark>This project has no remote, so the branch goes to Berth’s own copy.</Remark>}
      <Outcome publishing={publishing} of={['push']} />
      {behindBranch > 0 && !state.operation && (
        <Banner
          tone="warning"
          actions={
            <Button size="sm" disabled={disabled} onClick={() => setOverwriting(pushedCommit)}>
              Overwrite…
            </Button>
          }
        >
          The pushed branch has {countOf(behindBranch, 'commit')} that the workspace lacks. Update from it
          before you push.
        </Banner>
      )}
      {overwriting && (
        <ConfirmDialog
          title={`Overwrite ${branch}?`}
          description={`It loses ${countOf(behindBranch, 'commit')}, up to ${overwriting.slice(0, 8)}. Do this if you rewrote your own commits, not if someone else pushed there.`}
          action="Overwrite branch"
          onConfirm={() => publishing.run('push', { replacing: overwriting })}
          onClose={() => setOverwriting(null)}
        />
      )}
    </Step>
  );
}
