import { useMutation, useQuery } from '@tanstack/react-query';
import { RefreshCw } from 'lucide-react';
import type { ReactNode } from 'react';
import { Output } from '@/components/content/output-view';
import { RegistryLogins } from '@/components/features/registries';
import { TrustCard, trustQuery } from '@/components/features/rules';
import { api } from '@/components/platform/api';
import { apiQuery } from '@/components/platform/queries';
import { Banner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { Loaded } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import { toastError } from '@/components/ui/toast';
import type { Project } from '@/lib/protocol/projects';
import {
  BUILD_TRUST,
  COMPOSE_TRUST,
  DEVCONTAINER_TRUST,
  type ImageBuild as Build,
} from '@/lib/protocol/setup';
import { PreparedWorkspace } from './prepared-workspace';
import { SetupForm } from './setup-form';
import { VariableList } from './variable-list';

const PIECES = [DEVCONTAINER_TRUST, BUILD_TRUST, COMPOSE_TRUST];

export function SetupTab({ project: { id, role } }: { project: Project }): ReactNode {
  const query = useQuery(apiQuery('/projects/{id}/setup', { id }));
  const pieces = useQuery(trustQuery(id)).data?.filter(({ name }) => PIECES.includes(name)) ?? [];
  const maintains = role === 'maintainer';
  const { warnings = [], takesImages, inForce, build } = query.data ?? {};
  const rebuild = useMutation({
    mutationFn: () => api.post('/projects/{id}/setup/build', { id }),
    onError: toastError,
    onSettled: () => query.refetch(),
  });
  return (
    <>
      {warnings.length > 0 && <Banner tone="warning">{warnings.join('\n')}</Banner>}
      {pieces.length > 0 && (
        <Section
          title="From the repository"
          description="Read from the default branch. What is set below comes first."
        >
          <div className="divide-y">
            {pieces.map((piece) => (
              <TrustCard key={piece.name} projectId={id} piece={piece} maintains={maintains} />
            ))}
          </div>
        </Section>
      )}
      <Section title="Sandbox" description="A sandbox takes a new image, limit or service at its next start.">
        <Loaded query={query} what="settings">
          {(setup) => <SetupForm projectId={id} setup={setup} maintains={maintains} />}
        </Loaded>
      </Section>
      {takesImages && inForce?.image && (
        <Section
          title="Image build"
          action={
            maintains && (
              <Button icon={RefreshCw} busy={rebuild.isPending} onClick={() => rebuild.mutate()}>
                {inForce.image.kind === 'name' ? 'Pull again' : 'Build again'}
              </Button>
            )
          }
        >
          <ImageBuild build={build} />
        </Section>
      )}
      <PreparedWorkspace projectId={id} maintains={maintains} />
      <VariableList projectId={id} maintains={maintains} />
      {takesImages && <RegistryLogins projectId={id} maintains={maintains} />}
    </>
  );
}

function ImageBuild({ build }: { build?: Build }): ReactNode {
  if (!build) return <p className="p-3 text-muted">It is pulled or built when a session first needs it.</p>;
  const { phase, failure, log } = build;
  return (
    <>
      <Banner flush tone={phase === 'failed' ? 'danger' : 'info'} busy={phase === 'building'}>
        {failure ??
          (phase === 'ready' ? 'The image is ready.' : 'Getting the image ready. New sandboxes wait for it.')}
      </Banner>
      <Output text={log.trimEnd() || 'No output.'} fromEnd />
    </>
  );
}
