import { useQuery } from '@tanstack/react-query';
import { GitBranch, Plus, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { NewSessionDialog } from '@/components/features/sessions';
import { api } from '@/components/platform/api';
import { navigate } from '@/components/platform/link';
import { projectQuery, projectsQuery } from '@/components/platform/projects';
import { queries } from '@/components/platform/queries';
import { Button, IconButton } from '@/components/ui/button';
import { Confirm, Opens } from '@/components/ui/dialog';
import { PendingPage } from './page';
import { projectTabs } from './project-tabs';
import { TabbedPage } from './tabbed-page';

export function ProjectPage({ id, slug }: { id: string; slug: string }): ReactNode {
  const query = useQuery(projectQuery(id));
  const project = query.data;
  if (!project) return <PendingPage what="project" query={query} />;

  const remove = async (): Promise<void> => {
    await api.delete('/projects/{id}', { id });
    queries.removeQueries(projectsQuery);
    queries.removeQueries(projectQuery(id));
    navigate('/', { replace: true });
  };

  const heading = (
    <div className="flex flex-wrap items-start gap-2">
      <div className="min-w-0 flex-1 basis-64">
        <h1 className="text-xl font-semibold wrap-anywhere">{project.name}</h1>
        <p className="mt-0.5 flex items-center gap-1 text-muted">
          <GitBranch aria-hidden size={13} className="shrink-0" />
          <span className="mr-2 shrink-0">{project.defaultBranch}</span>
          <span className="truncate">{project.gitUrl ?? 'No remote'}</span>
        </p>
      </div>
      {project.role !== 'reviewer' && (
        <Opens dialog={(close) => <NewSessionDialog project={project} onClose={close} />}>
          <Button variant="primary" icon={Plus}>
            New session
          </Button>
        </Opens>
      )}
      {project.role === 'maintainer' && (
        <Confirm
          title={`Delete ${project.name}?`}
          description={`Everyone's sessions in it go too, with their files and conversations. ${
            project.gitUrl ? 'The repository that it came from stays as it is.' : 'It has no other copy.'
          }`}
          action="Delete project"
          onConfirm={remove}
        >
          <IconButton variant="secondary" label="Delete project" icon={Trash2} />
        </Confirm>
      )}
    </div>
  );

  return (
    <TabbedPage
      title={project.name}
      heading={heading}
      base={`/projects/${id}`}
      tabs={projectTabs(project)}
      slug={slug}
    />
  );
}
