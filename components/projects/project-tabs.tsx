import { MembersTab } from '@/components/members/members-tab';
import { ProjectModelsTab } from '@/components/models/project-models';
import { PlanSettings } from '@/components/plan/plan-settings';
import { ProjectForge } from '@/components/publish/forge-settings';
import { ReviewsTab } from '@/components/review/reviews-tab';
import { RepositoryConcern } from '@/components/rules/repository-concern';
import { ProjectRules } from '@/components/rules/rules-tabs';
import { SessionList } from '@/components/sessions/session-list';
import { SetupTab } from '@/components/setup/setup-tab';
import { Section } from '@/components/shell/page';
import type { Tab } from '@/components/shell/tabbed-page';
import type { Project } from '@/lib/protocol/projects';
import { DefaultBranch } from './default-branch';
import { ProjectToken } from './project-token';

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
