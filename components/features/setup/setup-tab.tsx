import { useMutation, useQuery } from '@tanstack/react-query';
import { RefreshCw } from 'lucide-react';
import type { ReactNode } from 'react';
import { Output } from '@/components/content/output-view';
import { TrustCard, trustQuery } from '@/components/features/rules';
import { api } from '@/components/platform/api';
import { Banner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { Loaded } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import { toastError } from '@/components/ui/toast';
import type { Project } from '@/lib/protocol/projects';
import { DEVCONTAINER_TRUST, type ImageBuild as Build } from '@/lib/protocol/setup';
import { setupQuery } from './queries';
import { SetupForm } from './setup-form';
import { VariableList } from './variable-list';

export function SetupTab({ project: { id, role } }: { project: Project }): ReactNode {
  const query = useQuery(setupQuery(id));
  const piece = useQuery(trustQuery(id)).data?.find(({ name }) => name === DEVCONTAINER_TRUST);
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
      {piece && (
        <Section
          title="From the repository"
          description="Read from the default branch. What is set below comes first."
        >
          <TrustCard projectId={id} piece={piece} maintains={maintains} />
        </Section>
      )}
      <Section title="Sandbox" description="A sandbox takes a new image or limit at its next start.">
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
      <VariableList projectId={id} maintains={maintains} />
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
