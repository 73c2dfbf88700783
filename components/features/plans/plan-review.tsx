import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { clsx } from 'clsx';
import { File, Folder, MessagesSquare, RefreshCw } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { CodeBlock } from '@/components/content/code-block';
import { useUser } from '@/components/platform/account';
import { navigate } from '@/components/platform/link';
import { apiQuery } from '@/components/platform/queries';
import { titleOf } from '@/components/platform/session/session-status';
import { Banner, ErrorBanner } from '@/components/ui/banner';
import { Button, IconButton } from '@/components/ui/button';
import { countOf } from '@/components/ui/format';
import { Loaded } from '@/components/ui/loaded';
import { Section } from '@/components/ui/section';
import type {
  BaseEntry,
  ChangedFile,
  ChangedFiles as Listing,
  PlanState,
  PlanStatus,
} from '@/lib/protocol/plans';
import { PlanDocument } from './plan-document';
import { PlanActivity, ReviewPanel } from './review-panel';
import { useReading } from './use-plan';

const STATUSES: Record<PlanStatus, { label: string; tone: string }> = {
  pending: { label: 'In review', tone: 'bg-accent-soft text-accent' },
  approved: { label: 'Approved', tone: 'bg-success-soft text-success' },
  changes_requested: { label: 'Changes requested', tone: 'bg-warning-soft text-warning' },
  rejected: { label: 'Rejected', tone: 'bg-danger-soft text-danger' },
  withdrawn: { label: 'Withdrawn', tone: 'bg-hover text-muted' },
};

export function titleOfPlan({ session, rights }: PlanState): string {
  return rights.view ? titleOf(session) : 'A private session';
}

export function PlanReview({ plan }: { plan: PlanState }): ReactNode {
  const { session, rights } = plan;
  const readerId = useUser().id;
  const [reading, setReading] = useReading(plan);
  const [seen, setSeen] = useState(plan);
  const editor = plan.versions.at(-1)?.editor;
  if (plan !== seen) {
    setSeen(plan);
    // The agent's revision was asked for. Another person's edit must not slip in under a reader who is about to approve.
    const news = plan.versions.slice(seen.version);
    const expected = news.length > 0 && (!editor || news.every((made) => made.editor?.id === readerId));
    if (expected && reading.version === seen.version && !reading.writing)
      setReading({ ...reading, version: plan.version });
  }
  const { label, tone } = STATUSES[plan.status];
  const behind = reading.version < plan.version;
  // A fork's first version widens a plan of another session.
  const widensApproved = plan.widening && plan.versions[0]?.widens === false;
  const show = (version: number): void => setReading({ version, view: 'plan' });

  return (
    <>
      <header className="flex flex-wrap items-start gap-2">
        <div className="min-w-0 flex-1 basis-64">
          <h1 className="text-xl font-semibold wrap-anywhere">{titleOfPlan(plan)}</h1>
          <p className="mt-1 flex flex-wrap items-center gap-2 text-muted">
            <output
              aria-label="Status"
              className={clsx('rounded-full px-2 py-0.5 text-xs font-medium', tone)}
            >
              {label}
            </output>
            The plan of {session.owner.name}’s session
          </p>
        </div>
        {rights.view && (
          <Button icon={MessagesSquare} onClick={() => navigate(`/sessions/${session.id}`)}>
            Open the session
          </Button>
        )}
      </header>
      <div className="grid items-start gap-6 lg:grid-cols-[minmax(0,1fr)_20rem]">
        <div className="flex min-w-0 flex-col gap-4">
          {behind && (
            <Banner
              actions={
                <Button
                  size="sm"
                  disabled={Boolean(reading.writing)}
                  onClick={() =>
                    setReading({ version: plan.version, view: 'changes', since: reading.version })
                  }
                >
                  Show what changed
                </Button>
              }
            >
              This is version {reading.version}. The newest is version {plan.version}, by{' '}
              {editor?.name ?? 'the agent'}.
            </Banner>
          )}
          <PlanDocument plan={plan} reading={reading} onReading={setReading} />
          {rights.view && (plan.status === 'approved' || widensApproved) && <ChangedFiles plan={plan} />}
          {!rights.view && <BaseFiles sessionId={session.id} />}
        </div>
        <div className="flex min-w-0 flex-col gap-6">
          <ReviewPanel plan={plan} reading={reading} />
          <PlanActivity plan={plan} onShow={reading.writing ? undefined : show} />
        </div>
      </div>
    </>
  );
}

const REFRESH_MS = 5000;

const GROUPS = [
  {
    named: 'outside',
    title: 'Outside the approved paths, which stops a push',
    tone: 'bg-danger-soft text-danger',
  },
  { named: 'inside', title: 'Within the approved paths', tone: 'bg-panel text-muted' },
  { named: 'no', title: 'Not named in the plan', tone: 'bg-warning-soft text-warning' },
  { named: 'folder', title: 'In a folder that the plan names', tone: 'bg-panel text-muted' },
  { named: 'file', title: 'Named in the plan', tone: 'bg-panel text-muted' },
] as const;

function ChangedFiles({ plan }: { plan: PlanState }): ReactNode {
  const { id, status } = plan.session;
  const query = useQuery({
    // Only the sandbox knows its files, so the list is fetched when a turn ends, and now and then during one.
    ...apiQuery('/sessions/{id}/plan/changes', { id }, `${status} ${plan.version} ${plan.status}`),
    placeholderData: keepPreviousData,
    refetchInterval: status === 'running' && REFRESH_MS,
  });
  return (
    <Section
      title="Changed files"
      description="Since the session began, whether committed or not."
      action={<IconButton label="List them again" icon={RefreshCw} onClick={() => void query.refetch()} />}
    >
      {query.data && <ErrorBanner error={query.error} />}
      <Loaded query={query} what="changed files">
        {(listing) => <Groups {...listing} bounded={plan.approvedPaths !== undefined} />}
      </Loaded>
    </Section>
  );
}

/** Where a plan has paths, they decide, whatever its text names. */
function Groups({ files, total, bounded }: Listing & { bounded: boolean }): ReactNode {
  const groupOf = ({ outside, named }: ChangedFile): string =>
    outside ? 'outside' : bounded ? 'inside' : named;
  if (total === 0) return <p className="px-3 py-2 text-muted">No file has changed yet.</p>;
  return (
    <div className="divide-y">
      {files.every((file) => groupOf(file) === 'file') && (
        <p className="px-3 py-2 text-success">The plan names every changed file.</p>
      )}
      {GROUPS.map(({ named, title, tone }) => {
        const group = files.filter((file) => groupOf(file) === named);
        if (group.length === 0) return null;
        return (
          <div key={named}>
            <h3 className={clsx('px-3 py-1.5 text-xs font-medium', tone)}>
              {title} · {group.length}
            </h3>
            <ul aria-label={title} className="py-1">
              {group.map(({ path, change }) => (
                <li key={path} className="flex items-baseline justify-between gap-3 px-3 py-1 text-xs">
                  <code className="min-w-0 wrap-anywhere">{path}</code>
                  <span className="shrink-0 text-muted">{change}</span>
                </li>
              ))}
            </ul>
          </div>
        );
      })}
      {total > files.length && (
        <p className="px-3 py-2 text-muted">{countOf(total - files.length, 'more file')} changed.</p>
      )}
    </div>
  );
}

/** For the reviewers of a private session. */
function BaseFiles({ sessionId }: { sessionId: string }): ReactNode {
  const [names, setNames] = useState<string[]>([]);
  const query = useQuery(
    apiQuery('/sessions/{id}/plan/base', { id: sessionId, query: { path: names.join('/') } }),
  );
  return (
    <Section title="Files" description="The commit that the session started from. Its workspace is private.">
      <nav aria-label="Path" className="flex flex-wrap gap-1 border-b bg-panel px-3 py-2 text-muted">
        {['Repository', ...names].map((name, depth) => (
          <span key={names.slice(0, depth).join('/')} className="wrap-anywhere">
            {depth > 0 && '/ '}
            <button
              type="button"
              className="rounded-sm text-accent hover:underline"
              onClick={() => setNames(names.slice(0, depth))}
            >
              {name}
            </button>
          </span>
        ))}
      </nav>
      <Loaded query={query} what="files">
        {(entry) => (
          <Content entry={entry} name={names.at(-1) ?? ''} onOpen={(name) => setNames([...names, name])} />
        )}
      </Loaded>
    </Section>
  );
}

type ContentProps = { entry: BaseEntry; name: string; onOpen: (name: string) => void };

function Content({ entry, name, onOpen }: ContentProps): ReactNode {
  if (entry.kind === 'file') {
    if (entry.text === null)
      return <p className="px-3 py-2 text-muted">This file is too large to show, or is not text.</p>;
    return (
      <div className="p-2">
        <CodeBlock code={entry.text} language={name.slice(name.lastIndexOf('.') + 1)} />
      </div>
    );
  }
  if (entry.entries.length === 0) return <p className="px-3 py-2 text-muted">There are no files here.</p>;
  return (
    <ul className="py-1">
      {entry.entries.map(({ name: inner, folder }) => {
        const Icon = folder ? Folder : File;
        return (
          <li key={inner}>
            <button
              type="button"
              className="flex w-full items-center gap-2 px-3 py-1 text-left -outline-offset-2 hover:bg-hover"
              onClick={() => onOpen(inner)}
            >
              <Icon aria-hidden size={14} className="shrink-0 text-muted" />
              <span className="min-w-0 wrap-anywhere">{inner}</span>
            </button>
          </li>
        );
      })}
    </ul>
  );
}
