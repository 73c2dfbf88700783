import { MembersTab } from '@/components/features/members/members-tab';
import { ProjectModelsTab } from '@/components/features/models/project-models';
import { PlanSettings } from '@/components/features/plans/plan-settings';
import { ProjectForge } from '@/components/features/forge/forge-settings';
import { ReviewsTab } from '@/components/features/review/reviews-tab';
import { RepositoryConcern } from '@/components/features/rules/repository-concern';
import { ProjectRules } from '@/components/features/rules/rules-tabs';
import { SessionList } from '@/components/features/sessions/session-list';
import { SetupTab } from '@/components/features/setup/setup-tab';
import { Section } from './page';
import type { Tab } from './tabbed-page';
import type { Project } from '@/lib/protocol/projects';
import { DefaultBranch } from '@/components/features/projects/default-branch';
import { ProjectToken } from '@/components/features/projects/project-token';

export function projectTabs(project: Project): Tab[] {
  return [
    {
      slug: '',
      label: 'Sessions',
      view: () => (
        <>
          <RepositoryConcern projectId={project.id} />
          <Section title="Sessions">
            <SessionList projectId={project.id} />
          </Section>
        </>
      ),
    },
    { slug: 'setup', label: 'Set-up', view: () => <SetupTab project={project} /> },
    { slug: 'members', label: 'Members', view: () => <MembersTab project={project} /> },
    { slug: 'models', label: 'Models', view: () => <ProjectModelsTab project={project} /> },
    { slug: 'rules', label: 'Rules', view: () => <ProjectRules project={project} /> },
    { slug: 'reviews', label: 'Reviews', view: () => <ReviewsTab project={project} /> },
    {
      slug: 'settings',
      label: 'Settings',
      view: () => (
        <>
          <PlanSettings project={project} />
          <DefaultBranch project={project} />
          <ProjectToken project={project} />
          <ProjectForge project={project} />
        </>
      ),
    },
  ];
}
