import { useMutation, useQuery } from '@tanstack/react-query';
import { clsx } from 'clsx';
import { Check, PackagePlus } from 'lucide-react';
import { type ReactNode, use, useState } from 'react';
import { successOf } from '@/components/features/chat';
import { refreshRules } from '@/components/features/rules';
import { NewSessionDialog } from '@/components/features/sessions';
import { api } from '@/components/platform/api';
import type { ToolDisplay } from '@/components/platform/feature';
import { projectQuery } from '@/components/platform/projects';
import { refresh, routeKey } from '@/components/platform/queries';
import { useSession } from '@/components/platform/session/session';
import { WorkspaceContext } from '@/components/platform/workspace/workspace';
import { Banner, ErrorBanner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { ExactText } from '@/components/ui/exact-text';
import { Loaded } from '@/components/ui/loaded';
import { linesOfProposal, type ProposalLine, type SetupProposal } from '@/lib/protocol/setup-proposals';

const REVIEW = '/projects/{id}/setup/proposal/review';

export const PROPOSE_SETUP: ToolDisplay = {
  icon: PackagePlus,
  verbs: ['Propose a set-up', 'Proposing a set-up', 'Proposed a set-up'],
  describe: () => ({ subject: '' }),
  body(call) {
    const details = successOf(call);
    return details?.kind === 'setup-proposal' && <Proposal proposal={details.proposal} />;
  },
  opens: ({ result }) => result?.details?.kind === 'setup-proposal',
};

/** A shared conversation has no project to compare it with. */
function Proposal({ proposal }: { proposal: SetupProposal }): ReactNode {
  return use(WorkspaceContext) ? (
    <InSession proposal={proposal} />
  ) : (
    <Lines lines={linesOfProposal(proposal)} />
  );
}

function InSession({ proposal }: { proposal: SetupProposal }): ReactNode {
  const projectId = useSession(({ state }) => state?.projectId);
  return projectId && <Review id={projectId} proposal={proposal} />;
}

function Review({ id, proposal }: { id: string; proposal: SetupProposal }): ReactNode {
  const project = useQuery(projectQuery(id)).data;
  const review = useQuery({
    queryKey: routeKey(REVIEW, { id }, proposal),
    queryFn: () => api.post(REVIEW, { id, body: proposal }),
  });
  const accept = useMutation({
    mutationFn: (version: string) =>
      api.post('/projects/{id}/setup/proposal/accept', { id, body: { proposal, version } }),
    onSettled: () => Promise.all([refresh(REVIEW, '/projects/{id}/setup'), refreshRules()]),
  });
  const [starting, setStarting] = useState(false);
  return (
    <Loaded query={review} what="proposal">
      {({ lines, warnings, version }) => (
        <>
          <Lines lines={lines} />
          <div className="flex flex-col gap-2 px-2.5 py-2">
            {warnings.length > 0 && <Banner tone="warning">{warnings.join('\n')}</Banner>}
            <ErrorBanner error={accept.error} />
            <div className="flex flex-wrap items-center gap-2">
              {lines.some(({ change }) => change) ? (
                <>
                  <p className="min-w-0 flex-1 basis-48 text-xs text-muted">
                    {project?.role === 'maintainer'
                      ? 'It applies to every session of the project, with its variables and secrets.'
                      : 'Nothing changes until a maintainer of the project accepts it here.'}
                  </p>
                  {project?.role === 'maintainer' && (
                    <Button variant="primary" busy={accept.isPending} onClick={() => accept.mutate(version)}>
                      Accept set-up
                    </Button>
                  )}
                </>
              ) : (
                <>
                  <output className="flex min-w-0 flex-1 basis-48 items-center gap-1.5 text-xs">
                    <Check aria-hidden size={14} className="shrink-0 text-success" />
                    In force. New sessions start with it.
                  </output>
                  {project && project.role !== 'reviewer' && (
                    <Button onClick={() => setStarting(true)}>New session</Button>
                  )}
                </>
              )}
            </div>
          </div>
          {starting && project && <NewSessionDialog project={project} onClose={() => setStarting(false)} />}
        </>
      )}
    </Loaded>
  );
}

/** Nothing is folded or cut, since all of it is accepted. */
function Lines({ lines }: { lines: ProposalLine[] }): ReactNode {
  return (
    <ul aria-label="Proposed set-up" className="divide-y text-xs">
      {lines.map(({ kind, text, change }, index) => (
        <li
          key={index}
          className={clsx(
            'px-2.5 py-1.5 wrap-anywhere',
            change === 'added' && 'bg-success-soft',
            change === 'removed' && 'bg-danger-soft',
          )}
        >
          <div className="flex justify-between gap-2 text-muted">
            <ExactText text={kind} />
            {change && <span className="shrink-0 capitalize">{change}</span>}
          </div>
          <code className={clsx('block whitespace-pre-wrap', change === 'removed' && 'line-through')}>
            <ExactText text={text} />
          </code>
        </li>
      ))}
    </ul>
  );
}
