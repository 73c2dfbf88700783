import { useMutation } from '@tanstack/react-query';
import { ArrowUpFromLine } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Banner, ErrorBanner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { Checkbox } from '@/components/ui/checkbox';
import { Dialog, DialogActions } from '@/components/ui/dialog';
import { countOf } from '@/components/ui/format';
import { describeFinding, type Publication } from '@/lib/protocol/publishing';
import { Listing } from './push-listing';
import { Outcome, Remark, Step, type StepProps } from './step';

const FINDINGS_SHOWN = 5;

/** The server pushes no more than this. */
const shownOf = ({ head, commits }: Publication): object => ({
  commit: head,
  listed: commits.map(({ id }) => id),
});

export function PushStep({ state, publishing }: StepProps): ReactNode {
  const { branch, checkedOut, commits, unpushed, pushedCommit, head, behindBranch, remote, findings } = state;
  // The dialog keeps what it opened with, whatever changes behind it.
  const [asking, setAsking] = useState<{ state: Publication; overwrites: boolean }>();
  const isPushed = pushedCommit !== null && pushedCommit === head;
  const hasWork = head !== null && !isPushed && (commits.length > 0 || pushedCommit !== null);
  const disabled = !hasWork || Boolean(publishing.pending ?? state.blocked ?? state.operation);
  const ask = (label: string, overwrites: boolean): ReactNode => (
    <Button size="sm" disabled={disabled} onClick={() => setAsking({ state, overwrites })}>
      {label}
    </Button>
  );
  return (
    <Step title="Push" note={isPushed ? 'Pushed' : unpushed > 0 ? `${unpushed} to push` : undefined}>
      <Listing state={state} />
      {checkedOut !== branch && (
        <Remark>
          {checkedOut ?? 'A commit on no branch'} is checked out. It is pushed as {branch}.
        </Remark>
      )}
      {findings.length > 0 && (
        <Banner tone="danger" actions={ask('Overrule…', false)}>
          {countOf(findings.length, 'finding stops', 'findings stop')} the push. Take each out of the commit
          that has it.
          <ul aria-label="Findings" className="mt-1 flex flex-col gap-1 text-xs">
            {findings.slice(0, FINDINGS_SHOWN).map((finding) => (
              <li key={finding.id}>{describeFinding(finding)}</li>
            ))}
            {findings.length > FINDINGS_SHOWN && <li>and {findings.length - FINDINGS_SHOWN} more</li>}
          </ul>
        </Banner>
      )}
      <Button
        size="sm"
        variant={hasWork && state.uncommitted === 0 ? 'primary' : 'secondary'}
        icon={ArrowUpFromLine}
        disabled={disabled || findings.length > 0}
        busy={publishing.pending === 'push'}
        onClick={() => publishing.start('push', shownOf(state))}
      >
        <span className="truncate">Push {branch}</span>
      </Button>
      {!remote && <Remark>This project has no remote, so the branch goes to Berth’s own copy.</Remark>}
      <Outcome publishing={publishing} of={['push']} />
      {behindBranch > 0 && !state.operation && (
        <Banner tone="warning" actions={ask('Overwrite…', true)}>
          The pushed branch has {countOf(behindBranch, 'commit')} that the workspace lacks. Update from it
          before you push.
        </Banner>
      )}
      {asking && <PushDialog {...asking} publishing={publishing} onClose={() => setAsking(undefined)} />}
    </Step>
  );
}

type DialogProps = StepProps & { overwrites: boolean; onClose: () => void };

function PushDialog({ state, publishing, overwrites, onClose }: DialogProps): ReactNode {
  const { branch, behindBranch, pushedCommit, findings } = state;
  const [overrule, setOverrule] = useState<string[]>([]);
  const push = useMutation({
    mutationFn: () =>
      publishing.run('push', {
        ...shownOf(state),
        overrule,
        replacing: (overwrites && pushedCommit) || undefined,
      }),
    onSuccess: onClose,
  });
  return (
    <Dialog
      title={overwrites ? `Overwrite ${branch}?` : 'Push in spite of these findings?'}
      description={
        overwrites
          ? `It loses ${countOf(behindBranch, 'commit')}, up to ${pushedCommit?.slice(0, 8)}. Do this if you rewrote your own commits, not if someone else pushed there.`
          : 'A secret that has been pushed cannot be taken back.'
      }
      onClose={onClose}
    >
      <div className="flex flex-col gap-3">
        {findings.length > 0 && (
          <fieldset className="flex min-w-0 flex-col gap-2 wrap-anywhere">
            <legend className="mb-2 text-muted">
              Tick each that may leave. Your name goes with it into the chat and the audit log.
            </legend>
            {findings.map((finding) => (
              <Checkbox
                key={finding.id}
                label={describeFinding(finding)}
                checked={overrule.includes(finding.id)}
                onValue={(checked) =>
                  setOverrule((ids) =>
                    checked ? [...ids, finding.id] : ids.filter((id) => id !== finding.id),
                  )
                }
              />
            ))}
          </fieldset>
        )}
        <ErrorBanner error={push.error} />
        <DialogActions>
          <Button onClick={onClose}>Cancel</Button>
          <Button
            variant="danger"
            disabled={overrule.length < findings.length}
            busy={push.isPending}
            onClick={() => push.mutate()}
          >
            {overwrites ? 'Overwrite branch' : 'Overrule and push'}
          </Button>
        </DialogActions>
      </div>
    </Dialog>
  );
}
