import { useMutation, useQuery } from '@tanstack/react-query';
import { Play, ShieldCheck, Square } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Output } from '@/components/content/output-view';
import { api } from '@/components/platform/api';
import { Link } from '@/components/platform/link';
import { apiQuery, refresh } from '@/components/platform/queries';
import { useSession } from '@/components/platform/session/session';
import { useSessionRights } from '@/components/platform/session/session-rights';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { Banner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { EmptyState } from '@/components/ui/empty-state';
import { ExactText } from '@/components/ui/exact-text';
import { countOf, formatDuration } from '@/components/ui/format';
import { Loaded } from '@/components/ui/loaded';
import { TimeAgo } from '@/components/ui/time-ago';
import { toastError } from '@/components/ui/toast';
import { ViewFrame } from '@/components/ui/view-frame';
import {
  type CheckResult,
  failureOf,
  ON_BASE,
  type Proof,
  shortCommit,
  summaryOf,
} from '@/lib/protocol/proofs';
import { StatusMark } from './proof-status';

const SHOWN = 10;
const STAGES = {
  queued: 'Waiting for its turn',
  preparing: 'Making a fresh sandbox',
  checks: 'Running the checks',
  base: 'Trying what failed on the base',
};
const ROW =
  'flex w-full items-center gap-2 px-3 text-left whitespace-nowrap -outline-offset-2 hover:bg-hover';

export default function ProofView(): ReactNode {
  const { sessionId: id } = useWorkspace();
  const query = useQuery(apiQuery('/sessions/{id}/proofs', { id, query: { last: SHOWN } }));
  const act = useMutation({
    mutationFn: async (action: 'run' | 'stop') =>
      action === 'run'
        ? api.post('/sessions/{id}/proofs', { id, body: {} })
        : api.post('/sessions/{id}/proofs/stop', { id }),
    onError: toastError,
    onSettled: () => refresh('/sessions/{id}/proofs'),
  });
  const running = query.data?.proofs.some(({ status }) => status === 'running');
  const action = useSessionRights()?.drive && (running || query.data?.hasChecks) && (
    <Button
      size="sm"
      icon={running ? Square : Play}
      busy={act.isPending}
      onClick={() => act.mutate(running ? 'stop' : 'run')}
    >
      {running ? 'Stop proof' : 'Run checks'}
    </Button>
  );
  return (
    <ViewFrame name="Proof" actions={action}>
      <div className="min-h-0 flex-1 overflow-y-auto">
        <Loaded query={query} what="proofs">
          {({ proofs, hasChecks, required, unreported }) =>
            proofs.length === 0 ? (
              <NoProof hasChecks={hasChecks} />
            ) : (
              <>
                {unreported && (
                  <Banner flush tone="warning">
                    The forge does not show this yet. Berth keeps trying. {unreported}
                  </Banner>
                )}
                {proofs.toReversed().map((proof, index) => (
                  <ProofCard key={proof.id} proof={proof} isLatest={index === 0} />
                ))}
                {required && (
                  <p className="px-3 py-2 text-xs text-muted">
                    In this project a pull request leaves draft only with a passing proof.
                  </p>
                )}
              </>
            )
          }
        </Loaded>
      </div>
    </ViewFrame>
  );
}

function NoProof({ hasChecks }: { hasChecks: boolean }): ReactNode {
  const projectId = useSession(({ state }) => state?.projectId);
  return hasChecks ? (
    <EmptyState icon={ShieldCheck} title="No proof yet">
      At each push the server runs the project’s checks on that commit, in a sandbox that the agent cannot
      reach.
    </EmptyState>
  ) : (
    <EmptyState icon={ShieldCheck} title="This project has no checks">
      A maintainer adds them under{' '}
      <Link href={`/projects/${projectId}/setup`} className="text-accent underline">
        Set-up
      </Link>
      , or <code>/setup</code> proposes them. The server then runs them on each pushed commit.
    </EmptyState>
  );
}

function ProofCard({ proof, isLatest }: { proof: Proof; isLatest: boolean }): ReactNode {
  const { commit, status, stage, cause, person, createdAt, uncommitted, setup, checks, problem, notes } =
    proof;
  const [chosen, setOpen] = useState<boolean>();
  const open = chosen ?? isLatest;
  return (
    <article aria-label={`Proof of ${shortCommit(commit)}, ${status}`} className="border-b">
      <button type="button" aria-expanded={open} className={`${ROW} h-8`} onClick={() => setOpen(!open)}>
        <StatusMark status={status} />
        <code className="text-xs text-muted">{shortCommit(commit)}</code>
        <span className="truncate font-medium">{stage ? STAGES[stage] : summaryOf(proof)}</span>
      </button>
      {open && (
        <div className="flex flex-col gap-2 pb-2.5">
          <p className="px-3 text-xs text-muted">
            {cause === 'push' ? 'Pushed' : 'Asked for'} by {person.name}, <TimeAgo at={createdAt} />.
            {uncommitted > 0 && ` It leaves out uncommitted changes to ${countOf(uncommitted, 'file')}.`}
            {proof.prepared && ' It started from the prepared workspace.'}
          </p>
          <ul aria-label="Checks">
            {setup && <CheckRow check={setup} />}
            {checks.map((check) => (
              <CheckRow key={check.name} check={check} />
            ))}
          </ul>
          {problem && (
            <Banner tone="danger" className="mx-3">
              {problem}
            </Banner>
          )}
          {notes.length > 0 && (
            <Banner tone="warning" className="mx-3 text-xs">
              {notes.join('\n')}
            </Banner>
          )}
          <TouchedFiles proof={proof} />
        </div>
      )}
    </article>
  );
}

function CheckRow({ check }: { check: CheckResult }): ReactNode {
  const { name, command, status, durationMs, log, onBase } = check;
  const [chosen, setOpen] = useState<boolean>();
  const open = chosen ?? (status === 'failed' || status === 'running');
  const took =
    durationMs !== undefined &&
    (durationMs < 10_000 ? `${(durationMs / 1000).toFixed(1)}s` : formatDuration(durationMs));
  return (
    <li aria-label={name}>
      <button type="button" aria-expanded={open} className={`${ROW} h-7`} onClick={() => setOpen(!open)}>
        <StatusMark status={status} />
        <span className="truncate">{name}</span>
        <span className="ml-auto text-xs text-muted">{took ? `${status} in ${took}` : status}</span>
      </button>
      {status === 'failed' && (
        <p className="pr-3 pl-8.5 text-xs text-muted">
          {failureOf(check)} {onBase && ON_BASE[onBase]}
        </p>
      )}
      {open && (
        <div className="mx-3 my-1.5 rounded-md border bg-canvas">
          <code className="line-clamp-6 border-b px-2.5 py-1 text-xs/5 whitespace-pre-wrap text-muted wrap-anywhere">
            <ExactText text={command} />
          </code>
          <Output text={log.trimEnd() || 'No output.'} fromEnd />
        </div>
      )}
    </li>
  );
}

function TouchedFiles({ proof: { touched, totalTouched, baseCommit } }: { proof: Proof }): ReactNode {
  if (totalTouched === 0)
    return (
      baseCommit && (
        <p className="px-3 text-xs text-muted">The change touches no test or configuration file.</p>
      )
    );
  return (
    <div className="px-3 text-xs">
      <h3 className="pb-1 font-medium">Tests and configuration that the change touches</h3>
      <ul aria-label="Touched files" className="flex flex-col gap-0.5">
        {touched.map(({ path, change }) => (
          <li key={path} className="flex justify-between gap-2">
            <code className="min-w-0 wrap-anywhere">
              <ExactText text={path} />
            </code>
            <span className={change === 'added' ? 'text-muted' : 'text-warning'}>{change}</span>
          </li>
        ))}
      </ul>
      {totalTouched > touched.length && (
        <p className="text-muted">and {totalTouched - touched.length} more</p>
      )}
    </div>
  );
}
