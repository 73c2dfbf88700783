import { ArrowUp, ArrowUpFromLine, Check, TriangleAlert } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { StatusMark } from '@/components/features/changes';
import { ActingAs } from '@/components/features/forge-accounts';
import { useSession } from '@/components/platform/session/session';
import { Banner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { Checkbox, withTick } from '@/components/ui/checkbox';
import { ConfirmDialog } from '@/components/ui/dialog';
import { countOf } from '@/components/ui/format';
import { keyboardScrollable } from '@/components/ui/keyboard-scrollable';
import { describeFinding, type Publication } from '@/lib/protocol/publishing';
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
  const projectId = useSession((view) => view.state?.projectId);
  const isPushed = pushedCommit !== null && pushedCommit === head;
  const hasWork = head !== null && !isPushed && (commits.length > 0 || pushedCommit !== null);
  const disabled =
    !hasWork || state.obstacles.length > 0 || Boolean(publishing.pending ?? state.blocked ?? state.operation);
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
      {state.obstacles.map(({ code, message }) => (
        <Banner key={code} tone="danger">
          {message}
        </Banner>
      ))}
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
      {state.overwrites && (
        <Remark>The rebased commits replace the pushed ones. Anything newer there stops the push.</Remark>
      )}
      {remote && projectId && <ActingAs projectId={projectId} />}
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
  const push = (): Promise<unknown> =>
    publishing.run('push', {
      ...shownOf(state),
      overrule,
      replacing: (overwrites && pushedCommit) || undefined,
    });
  return (
    <ConfirmDialog
      title={overwrites ? `Overwrite ${branch}?` : 'Push in spite of these findings?'}
      description={
        overwrites
          ? `It loses ${countOf(behindBranch, 'commit')}, up to ${pushedCommit?.slice(0, 8)}. Do this if you rewrote your own commits, not if someone else pushed there.`
          : 'A secret that has been pushed cannot be taken back.'
      }
      action={overwrites ? 'Overwrite branch' : 'Overrule and push'}
      disabled={overrule.length < findings.length}
      onConfirm={push}
      onClose={onClose}
    >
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
              onValue={(checked) => setOverrule(withTick(overrule, finding.id, checked))}
            />
          ))}
        </fieldset>
      )}
    </ConfirmDialog>
  );
}

/** The commits and files that the branch has once it is pushed. */
function Listing({ state }: { state: Publication }): ReactNode {
  const { base, commits, totalCommits, dropped, changes, totalChanges, unlisted } = state;
  if (unlisted) return <Banner tone="danger">{unlisted}</Banner>;
  if (commits.length === 0) return <Remark>No commits beyond {base}.</Remark>;
  return (
    <>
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
            <span className="flex-1 truncate">{subject}</span>
            <span className="sr-only">{pushed ? ', pushed' : ', not pushed'}</span>
            {dropped.includes(id) && (
              <>
                <TriangleAlert aria-hidden size={13} className="shrink-0 text-warning" />
                <span className="sr-only">, dropped from {base}</span>
              </>
            )}
          </li>
        ))}
        <More count={totalCommits - commits.length} />
      </ul>
      {dropped.length > 0 && (
        <Banner tone="warning">
          A force-push dropped {countOf(dropped.length, 'commit')} from {base}, which this branch would bring
          back. To avoid that, update, and then ask the agent to rebase without what was dropped.
        </Banner>
      )}
      <Remark>
        {countOf(totalChanges, 'file')} against {base}
      </Remark>
      {changes.length > 0 && (
        <ul aria-label="Files of the branch" ref={keyboardScrollable} className="max-h-40 overflow-y-auto">
          {changes.map(({ path, change }) => (
            <li key={path} title={path} className="flex h-6 items-center gap-2">
              <span className="flex-1 truncate">{path}</span>
              {change === 'undone' ? (
                <span className="shrink-0 text-xs text-muted">in history only</span>
              ) : (
                <StatusMark status={change} />
              )}
            </li>
          ))}
          <More count={totalChanges - changes.length} />
        </ul>
      )}
    </>
  );
}

function More({ count }: { count: number }): ReactNode {
  return count > 0 && <li className="text-xs text-muted">and {count} more</li>;
}
