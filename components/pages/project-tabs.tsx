import { BranchPattern } from '@/components/features/branches';
import { ProjectForge } from '@/components/features/forge';
import { MembersTab } from '@/components/features/members';
import { ProjectModelsTab } from '@/components/features/models';
import { OutgoingWebhooks } from '@/components/features/notifications';
import { PlanSettings } from '@/components/features/plans';
import { DefaultBranch, ProjectToken } from '@/components/features/projects';
import { ReviewsTab } from '@/components/features/review';
import { ProjectRules, RepositoryConcern } from '@/components/features/rules';
import { SessionList } from '@/components/features/sessions';
import { SetupTab } from '@/components/features/setup';
import { SetupInvitation } from '@/components/features/setup-proposals';
import { ProjectTriggers } from '@/components/features/triggers';
import { WebhookDeliveries, WebhookSection } from '@/components/features/webhooks';
import { Section } from '@/components/ui/section';
import type { Project } from '@/lib/protocol/projects';
import type { Tab } from './tabbed-page';

export function projectTabs(project: Project): Tab[] {
  return [
    {
      slug: '',
      label: 'Sessions',
      view: () => (
        <>
          <RepositoryConcern projectId={project.id} />
          <SetupInvitation project={project} whileNew />
          <Section title="Sessions">
            <SessionList projectId={project.id} />
          </Section>
        </>
      ),
    },
    {
      slug: 'setup',
      label: 'Set-up',
      view: () => (
        <>
          <SetupInvitation project={project} />
          <SetupTab project={project} />
        </>
      ),
    },
    { slug: 'members', label: 'Members', view: () => <MembersTab project={project} /> },
    { slug: 'models', label: 'Models', view: () => <ProjectModelsTab project={project} /> },
    { slug: 'rules', label: 'Rules', view: () => <ProjectRules project={project} /> },
    { slug: 'reviews', label: 'Reviews', view: () => <ReviewsTab project={project} /> },
    {
      slug: 'automation',
      label: 'Automation',
      view: () => (
        <>
          <ProjectTriggers project={project} />
          <WebhookSection project={project} />
          {project.role === 'maintainer' && <WebhookDeliveries project={project} />}
        </>
      ),
    },
    {
      slug: 'settings',
      label: 'Settings',
      view: () => (
        <>
          <PlanSettings project={project} />
          <DefaultBranch project={project} />
          <BranchPattern project={project} />
          <ProjectToken project={project} />
          <ProjectForge project={project} />
          {project.role === 'maintainer' && <OutgoingWebhooks projectId={project.id} />}
        </>
      ),
    },
  ];
}
