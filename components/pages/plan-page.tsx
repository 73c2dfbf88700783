import { useQuery } from '@tanstack/react-query';
import { ClipboardList } from 'lucide-react';
import type { ReactNode } from 'react';
import { ConnectionBanner } from '@/components/features/chat';
import { PlanReview, titleOfPlan, usePlan } from '@/components/features/plans';
import { hasStatus } from '@/components/platform/api';
import { navigate } from '@/components/platform/link';
import { projectQuery } from '@/components/platform/projects';
import { SessionProvider } from '@/components/platform/session/session';
import { Banner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { EmptyState } from '@/components/ui/empty-state';
import type { PlanState } from '@/lib/protocol/plans';
import { PendingPage } from './page';
import { Crumb, PageTitle, TopBar } from './top-bar';

export function PlanPage({ id }: { id: string }): ReactNode {
  const query = usePlan(id);
  const { data: plan, error } = query;
  if (plan === undefined || hasStatus(error, 404)) return <PendingPage what="plan" query={query} />;
  const empty = (
    <EmptyState
      icon={ClipboardList}
      title="No plan yet"
      action={<Button onClick={() => navigate(`/sessions/${id}`)}>Open the session</Button>}
    >
      In plan mode the agent studies the code, and sends a plan here before it changes anything.
    </EmptyState>
  );
  return (
    <div className="flex h-dvh flex-col">
      <PageTitle title={plan ? `Plan · ${titleOfPlan(plan)}` : 'Plan'} />
      <TopBar crumbs={plan && <Crumbs plan={plan} />} />
      <main className="relative flex-1 overflow-y-auto">
        <div className="mx-auto flex max-w-6xl flex-col gap-4 px-4 py-6">
          {plan?.rights.view === false ? (
            error && <Banner tone="warning">This page may be out of date. {error.message}</Banner>
          ) : (
            <SessionProvider id={id}>
              <ConnectionBanner />
            </SessionProvider>
          )}
          {plan ? <PlanReview plan={plan} /> : empty}
        </div>
      </main>
    </div>
  );
}

function Crumbs({ plan }: { plan: PlanState }): ReactNode {
  const { id, projectId } = plan.session;
  const project = useQuery(projectQuery(projectId)).data;
  return (
    <>
      <Crumb href={`/projects/${projectId}`} className="flex max-w-[30%] shrink-0 max-md:hidden">
        {project?.name ?? 'Project'}
      </Crumb>
      {plan.rights.view && <Crumb href={`/sessions/${id}`}>{titleOfPlan(plan)}</Crumb>}
      <Crumb className="flex shrink-0">Plan</Crumb>
    </>
  );
}
