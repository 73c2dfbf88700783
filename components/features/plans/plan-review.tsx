import { clsx } from 'clsx';
import { MessagesSquare } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useUser } from '@/components/platform/account';
import { navigate } from '@/components/platform/link';
import { titleOf } from '@/components/platform/session/session-status';
import { Banner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import type { PlanState, PlanStatus } from '@/lib/protocol/plans';
import { PlanDocument } from './plan-document';
import { BaseFiles, ChangedFiles } from './plan-files';
import { PlanActivity, ReviewPanel } from './review-panel';
import { useReading } from './use-plan';

const STATUSES: Record<PlanStatus, { label: string; tone: string }> = {
  pending: { label: 'In review', tone: 'bg-accent-soft text-accent' },
  approved: { label: 'Approved', tone: 'bg-success-soft text-success' },
  changes_requested: { label: 'Changes requested', tone: 'bg-warning-soft text-warning' },
  rejected: { label: 'Rejected', tone: 'bg-danger-soft text-danger' },
  withdrawn: { label: 'Withdrawn', tone: 'bg-hover text-muted' },
};

export function titleOfPlan({ session, rights }: PlanState): string {
  return rights.view ? titleOf(session) : 'A private session';
}

export function PlanReview({ plan }: { plan: PlanState }): ReactNode {
  const { session, rights } = plan;
  const readerId = useUser().id;
  const [reading, setReading] = useReading(plan);
  const [seen, setSeen] = useState(plan);
  const editor = plan.versions.at(-1)?.editor;
  if (plan !== seen) {
    setSeen(plan);
    // The agent's revision was asked for. Another person's edit must not slip in under a reader who is about to approve.
    const news = plan.versions.slice(seen.version);
    const expected = news.length > 0 && (!editor || news.every((made) => made.editor?.id === readerId));
    if (expected && reading.version === seen.version && !reading.writing)
      setReading({ ...reading, version: plan.version });
  }
  const { label, tone } = STATUSES[plan.status];
  const behind = reading.version < plan.version;
  const show = (version: number): void => setReading({ version, view: 'plan' });

  return (
    <>
      <header className="flex flex-wrap items-start gap-2">
        <div className="min-w-0 flex-1 basis-64">
          <h1 className="text-xl font-semibold wrap-anywhere">{titleOfPlan(plan)}</h1>
          <p className="mt-1 flex flex-wrap items-center gap-2 text-muted">
            <output
              aria-label="Status"
              className={clsx('rounded-full px-2 py-0.5 text-xs font-medium', tone)}
            >
              {label}
            </output>
            The plan of {session.owner.name}’s session
          </p>
        </div>
        {rights.view && (
          <Button icon={MessagesSquare} onClick={() => navigate(`/sessions/${session.id}`)}>
            Open the session
          </Button>
        )}
      </header>
      <div className="grid items-start gap-6 lg:grid-cols-[minmax(0,1fr)_20rem]">
        <div className="flex min-w-0 flex-col gap-4">
          {behind && (
            <Banner
              actions={
                <Button
                  size="sm"
                  disabled={Boolean(reading.writing)}
                  onClick={() =>
                    setReading({ version: plan.version, view: 'changes', since: reading.version })
                  }
                >
                  Show what changed
                </Button>
              }
            >
              This is version {reading.version}. The newest is version {plan.version}, by{' '}
              {editor?.name ?? 'the agent'}.
            </Banner>
          )}
          <PlanDocument plan={plan} reading={reading} onReading={setReading} />
          {rights.view && plan.status === 'approved' && <ChangedFiles session={session} />}
          {!rights.view && <BaseFiles sessionId={session.id} />}
        </div>
        <div className="flex min-w-0 flex-col gap-6">
          <ReviewPanel plan={plan} reading={reading} />
          <PlanActivity plan={plan} onShow={reading.writing ? undefined : show} />
        </div>
      </div>
    </>
  );
}
