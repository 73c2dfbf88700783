import { useQuery } from '@tanstack/react-query';
import { FolderGit2, Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { ModelPrompt } from '@/components/features/models';
import { NewProjectDialog } from '@/components/features/projects';
import { NewSessionDialog, SessionList } from '@/components/features/sessions';
import { Link } from '@/components/platform/link';
import { projectsQuery } from '@/components/platform/projects';
import { Button } from '@/components/ui/button';
import { Opens } from '@/components/ui/dialog';
import { EmptyState } from '@/components/ui/empty-state';
import { LoadedList } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import type { Project } from '@/lib/protocol/projects';
import { Page } from './page';

export function HomePage(): ReactNode {
  const projects = useQuery(projectsQuery);
  const [adding, setAdding] = useState(false);
  const any = Boolean(projects.data?.length);
  const add = (
    <Button variant="primary" icon={Plus} onClick={() => setAdding(true)}>
      New project
    </Button>
  );

  return (
    <Page>
      <h1 className="sr-only">Projects and recent sessions</h1>
      <ModelPrompt />
      <Section title="Projects" action={any && add}>
        <LoadedList
          query={projects}
          what="projects"
          empty={
            <EmptyState icon={FolderGit2} title="Add your first project" action={add}>
              A project is a git repository. Each session works on its own copy, in its own sandbox.
            </EmptyState>
          }
        >
          {(list) => list.map((project) => <ProjectRow key={project.id} project={project} />)}
        </LoadedList>
      </Section>
      {any && (
        <Section title="Recent sessions">
          <SessionList />
        </Section>
      )}
      {adding && <NewProjectDialog onClose={() => setAdding(false)} />}
    </Page>
  );
}

function ProjectRow({ project }: { project: Project }): ReactNode {
  return (
    <li className="flex items-center pr-3 hover:bg-panel">
      <Link
        href={`/projects/${project.id}`}
        className="flex min-w-0 flex-1 items-center gap-3 rounded-lg px-3 py-2.5 -outline-offset-2"
      >
        <FolderGit2 aria-hidden size={16} className="shrink-0 text-muted" />
        <span className="min-w-0">
          <span className="block truncate font-medium">{project.name}</span>
          <span className="block truncate text-xs text-muted">{project.gitUrl ?? 'No remote'}</span>
        </span>
      </Link>
      {project.role !== 'reviewer' && (
        <Opens dialog={(close) => <NewSessionDialog project={project} onClose={close} />}>
          <Button size="sm">New session</Button>
        </Opens>
      )}
    </li>
  );
}
