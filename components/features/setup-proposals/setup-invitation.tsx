import { useMutation, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api } from '@/components/platform/api';
import { navigate } from '@/components/platform/link';
import { apiQuery } from '@/components/platform/queries';
import { Banner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { toastError } from '@/components/ui/toast';
import type { Project } from '@/lib/protocol/projects';

/** Leads a maintainer to /setup while the project has no set-up. With `whileNew`, only until it has a session. */
export function SetupInvitation({ project, whileNew }: { project: Project; whileNew?: boolean }): ReactNode {
  const { id, role } = project;
  const inForce = useQuery(apiQuery('/projects/{id}/setup', { id })).data?.inForce;
  const sessions = useQuery({
    ...apiQuery('/sessions', { query: { projectId: id } }, 'first page'),
    enabled: whileNew === true,
  });
  const ask = useMutation({
    async mutationFn() {
      const session = await api.post('/sessions', { body: { projectId: id } });
      await api.post('/sessions/{id}/messages', { id: session.id, body: { text: '/setup' } });
      return session;
    },
    onSuccess: (session) => navigate(`/sessions/${session.id}`),
    onError: toastError,
  });
  if (role !== 'maintainer' || !inForce || (inForce.command ?? inForce.services ?? inForce.start))
    return null;
  if (whileNew && sessions.data?.sessions.length !== 0) return null;

  const action = (
    <Button size="sm" variant="primary" busy={ask.isPending} onClick={() => ask.mutate()}>
      Propose a set-up
    </Button>
  );
  return (
    <Banner actions={action}>
      Sessions can start with their dependencies, a database and the app running. An agent works out how, and
      nothing changes until you accept.
    </Banner>
  );
}
