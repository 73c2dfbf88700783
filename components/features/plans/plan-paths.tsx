import { clsx } from 'clsx';
import { FolderTree, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { Step } from '@/components/features/publishing';
import { api } from '@/components/platform/api';
import { Link } from '@/components/platform/link';
import { refresh } from '@/components/platform/queries';
import { useLiveSession } from '@/components/platform/session/session';
import { useSessionRights } from '@/components/platform/session/session-rights';
import { Button } from '@/components/ui/button';
import { Opens } from '@/components/ui/dialog';
import { TextField } from '@/components/ui/field';
import { FormDialog, useFields } from '@/components/ui/form';
import { WritingBox } from '@/components/ui/writing-box';
import type { PlanState } from '@/lib/protocol/plans';
import type { Publication } from '@/lib/protocol/publishing';
import { globOf } from '@/lib/text/plan-paths';
import { usePlan } from './use-plan';

type ListProps = {
  paths: string[] | undefined;
  /** With them, what was added and taken out since is marked. */
  before?: string[];
  className?: string;
};

/** What a plan may change. */
export function PlanPaths({ paths, before, className }: ListProps): ReactNode {
  const Icon = paths ? FolderTree : TriangleAlert;
  const removed = before?.filter((path) => !paths?.includes(path)) ?? [];
  const chip = 'rounded-sm border px-1.5 font-mono text-xs/5 wrap-anywhere';
  return (
    <div className={clsx('flex gap-2', className)}>
      <Icon aria-hidden size={14} className={clsx('mt-1 shrink-0', paths ? 'text-muted' : 'text-warning')} />
      {paths ? (
        <div className="flex min-w-0 flex-wrap items-baseline gap-x-2 gap-y-1">
          <span className="text-muted">May change only</span>
          <ul aria-label="Paths" className="flex min-w-0 flex-wrap gap-1">
            {paths.map((path) => {
              const added = before && !before.includes(path);
              return (
                <li key={path} className={clsx(chip, added && 'border-warning/25 bg-warning-soft')}>
                  {path}
                  {added && <span className="font-sans text-warning"> new</span>}
                </li>
              );
            })}
            {removed.map((path) => (
              <li key={path} className={clsx(chip, 'text-muted')}>
                <del>{path}</del>
                <span className="font-sans"> removed</span>
              </li>
            ))}
          </ul>
        </div>
      ) : (
        <p>This plan names no paths, so it covers every file in the repository.</p>
      )}
    </div>
  );
}

export function WideningNote({ plan: { widening, status } }: { plan: PlanState }): ReactNode {
  if (!widening || status !== 'pending') return null;
  return (
    <p className="whitespace-pre-wrap wrap-anywhere">
      {widening.person?.name ?? 'The agent'} asks for wider paths
      {widening.reason ? `: ${widening.reason}` : '.'}
    </p>
  );
}

/** For the card of a plan that waits. */
export function PathsUnderReview({ sessionId }: { sessionId: string }): ReactNode {
  const plan = usePlan(sessionId).data;
  if (plan?.status !== 'pending') return null;
  return (
    <>
      <WideningNote plan={plan} />
      <PlanPaths paths={plan.paths} before={plan.approvedPaths} />
    </>
  );
}

export const linesOf = (typed: string): string[] => typed.split('\n').flatMap((line) => line.trim() || []);

export function PathsField(props: {
  value: string;
  onValue: (value: string) => void;
  hint: string;
}): ReactNode {
  const { hint, ...box } = props;
  return (
    <div className="flex flex-col gap-1">
      <p aria-hidden className="font-medium">
        Paths
      </p>
      <WritingBox label="Paths" spellCheck={false} className="min-h-16 font-mono text-xs/5" {...box} />
      <p className="text-xs text-muted">
        One glob a line, from the repository’s root, like src/cart/**. {hint}
      </p>
    </div>
  );
}

/** `files` are offered as the paths to add. */
export function AskForPaths({ sessionId, files = [] }: { sessionId: string; files?: string[] }): ReactNode {
  return (
    <Opens dialog={(close) => <WideningDialog id={sessionId} files={files} onClose={close} />}>
      <Button size="sm">Ask for wider paths…</Button>
    </Opens>
  );
}

function WideningDialog({
  id,
  files,
  onClose,
}: {
  id: string;
  files: string[];
  onClose: () => void;
}): ReactNode {
  const { values, bind } = useFields({ typed: files.map(globOf).join('\n'), reason: '' });
  const body = { paths: linesOf(values.typed), reason: values.reason };
  return (
    <FormDialog
      title="Ask for wider paths"
      description="They need the same approvals as the plan. Until then, the approved paths hold."
      action="Send for review"
      onSubmit={() =>
        api.post('/sessions/{id}/plan/widenings', { id, body }).then(() => refresh('/sessions/{id}/plan'))
      }
      onClose={onClose}
    >
      <PathsField hint="They are added to the approved ones." {...bind('typed')} />
      <TextField label="Reason" hint="For the reviewers." maxLength={1000} {...bind('reason')} />
    </FormDialog>
  );
}

/** In Publish, under a push that the plan stops. */
export function PlanStep({ state }: { state: Publication }): ReactNode {
  const session = useLiveSession((view) => view.state);
  const drive = useSessionRights()?.drive;
  const obstacle = state.obstacles.find(({ code }) => code === 'outside_plan');
  if (!obstacle || !session) return null;
  const waits = session.pending.some(({ kind }) => kind === 'plan');
  return (
    <Step title="Plan" note={waits ? 'In review' : undefined}>
      {waits ? (
        <Link
          href={`/sessions/${session.id}/plan`}
          className="self-start rounded-sm text-accent hover:underline"
        >
          Open the plan’s page
        </Link>
      ) : (
        drive && <AskForPaths sessionId={session.id} files={obstacle.paths} />
      )}
    </Step>
  );
}
