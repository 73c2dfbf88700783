import { useQuery } from '@tanstack/react-query';
import { ClipboardList } from 'lucide-react';
import type { ReactNode } from 'react';
import { ConnectionBanner } from '@/components/chat/connection-banner';
import { OpenedSession, useOpenedSession } from '@/components/sessions/opened-session';
import { titleOf } from '@/components/sessions/session-status';
import { Link, navigate } from '@/components/shell/link';
import { PageTitle } from '@/components/shell/page-title';
import { Crumb, TopBar } from '@/components/shell/top-bar';
import { projectQuery } from '@/components/state/projects';
import { Button } from '@/components/ui/button';
import { EmptyState } from '@/components/ui/empty-state';
import { Loaded } from '@/components/ui/loaded';
import { PlanReview } from './plan-review';
import { usePlan } from './use-plan';

export function PlanPage({ id }: { id: string }): ReactNode {
  return (
    <OpenedSession id={id} what="plan">
      <Frame />
    </OpenedSession>
  );
}

const CRUMB = 'truncate rounded text-muted hover:text-ink';

function Frame(): ReactNode {
  const session = useOpenedSession((state) => state);
  const project = useQuery(projectQuery(session.projectId)).data;
  const query = usePlan();
  const chat = `/sessions/${session.id}`;
  const crumbs = (
    <>
      <Crumb className="flex max-w-[30%] shrink-0 max-md:hidden">
        <Link href={`/projects/${session.projectId}`} className={CRUMB}>
          {project?.name ?? 'Project'}
        </Link>
      </Crumb>
      <Crumb>
        <Link href={chat} className={CRUMB}>
          {titleOf(session)}
        </Link>
      </Crumb>
      <Crumb className="flex shrink-0">Plan</Crumb>
    </>
  );
  const empty = (
    <EmptyState
      icon={ClipboardList}
      title="No plan yet"
      action={<Button onClick={() => navigate(chat)}>Open the session</Button>}
    >
      {session.mode === 'plan'
        ? 'It appears here as soon as the agent sends one for review.'
        : 'In plan mode the agent studies the code, and sends a plan here before it changes anything.'}
    </EmptyState>
  );
  return (
    <div className="flex h-dvh flex-col">
      <PageTitle title={`Plan · ${titleOf(session)}`} />
      <TopBar crumbs={crumbs} />
      <main className="relative flex-1 overflow-y-auto">
        <div className="mx-auto flex max-w-6xl flex-col gap-4 px-4 py-6">
          <ConnectionBanner />
          <Loaded query={query} what="plan">
            {(plan) => (plan ? <PlanReview plan={plan} session={session} /> : empty)}
          </Loaded>
        </div>
      </main>
    </div>
  );
}
