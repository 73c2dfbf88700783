// The session's pull request: a badge in the header that opens to its details, and the same details in Publish.
import { useMutation, useQuery } from '@tanstack/react-query';
import { clsx } from 'clsx';
import {
  Check,
  CircleDashed,
  CircleSlash,
  GitMerge,
  GitPullRequest,
  GitPullRequestClosed,
  GitPullRequestDraft,
  type LucideIcon,
  MessageSquare,
  RefreshCw,
  TriangleAlert,
  X,
} from 'lucide-react';
import { Popover } from 'radix-ui';
import { type ReactNode, useRef } from 'react';
import { externalUrl } from '@/components/content/references';
import { api } from '@/components/platform/api';
import { apiQuery, refresh } from '@/components/platform/queries';
import { useSessionRights } from '@/components/platform/session/session-rights';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { Banner, ErrorBanner } from '@/components/ui/banner';
import { Button, IconButton } from '@/components/ui/button';
import { countOf } from '@/components/ui/format';
import { FORGES } from '@/lib/protocol/forge';
import {
  isOpen,
  placeOf,
  type PullCheck,
  type PullRequestStatus,
  type SessionPullRequest,
} from '@/lib/protocol/pull-requests';

type Mark = { label: string; icon: LucideIcon; colour: string };
type Review = SessionPullRequest['reviews'][number];

const STATES: Record<SessionPullRequest['state'], Mark> = {
  draft: { label: 'Draft', icon: GitPullRequestDraft, colour: 'text-muted' },
  open: { label: 'Open', icon: GitPullRequest, colour: 'text-success' },
  closed: { label: 'Closed', icon: GitPullRequestClosed, colour: 'text-danger' },
  merged: { label: 'Merged', icon: GitMerge, colour: 'text-accent' },
};
/** What most needs a look comes first. */
const CHECKS: Record<PullCheck['status'], Mark> = {
  failed: { label: 'failed', icon: X, colour: 'text-danger' },
  pending: { label: 'running', icon: CircleDashed, colour: 'text-warning' },
  cancelled: { label: 'cancelled', icon: CircleSlash, colour: 'text-muted' },
  passed: { label: 'passed', icon: Check, colour: 'text-success' },
  skipped: { label: 'skipped', icon: CircleSlash, colour: 'text-muted' },
};
const VERDICTS: Record<Review['verdict'], Mark> = {
  approved: { label: 'approved', icon: Check, colour: 'text-success' },
  changes_requested: { label: 'asked for changes', icon: X, colour: 'text-danger' },
  commented: { label: 'commented', icon: MessageSquare, colour: 'text-muted' },
  dismissed: { label: 'was dismissed', icon: CircleSlash, colour: 'text-muted' },
};

function useStatus(): PullRequestStatus | undefined {
  return useQuery(apiQuery('/sessions/{id}/pull-request', { id: useWorkspace().sessionId })).data;
}

function byUrgency(checks: PullCheck[]): PullCheck[] {
  const order = Object.keys(CHECKS);
  return checks.toSorted((one, other) => order.indexOf(one.status) - order.indexOf(other.status));
}

/** Each reviewer's last word. A later comment takes no verdict back. */
function lastVerdicts(reviews: Review[]): Review[] {
  const last = new Map<string, Review>();
  for (const review of reviews) {
    if (review.verdict !== 'commented' || !(last.has(review.author.id) || review.own))
      last.set(review.author.id, review);
  }
  return [...last.values()];
}

function summaryOf(pull: SessionPullRequest, error: string | undefined): Mark | undefined {
  if (error) return { label: 'not up to date', icon: TriangleAlert, colour: 'text-warning' };
  if (!isOpen(pull)) return undefined;
  if (pull.conflicts) return { label: 'has conflicts', icon: TriangleAlert, colour: 'text-warning' };
  const [worst] = byUrgency(pull.checks);
  return worst && { ...CHECKS[worst.status], label: `checks ${CHECKS[worst.status].label}` };
}

function Icon({ mark: { icon: Shape, colour } }: { mark: Mark }): ReactNode {
  return <Shape aria-hidden size={13} className={clsx('shrink-0', colour)} />;
}

export function PullRequestBadge(): ReactNode {
  const content = useRef<HTMLDivElement>(null);
  const status = useStatus();
  const pull = status?.pullRequest;
  if (!pull) return null;
  const state = STATES[pull.state];
  const summary = summaryOf(pull, status.error);
  const number = `${FORGES[pull.forge].sign}${pull.number}`;
  const label = [`${number} ${state.label}`, summary?.label].filter(Boolean).join(', ');
  return (
    <Popover.Root>
      <Popover.Trigger
        aria-label={label}
        title={label}
        className="flex h-6 shrink-0 items-center gap-1 rounded-md border px-1.5 text-xs hover:bg-hover"
      >
        <Icon mark={state} />
        <span className="max-sm:hidden">
          {number} <span className="text-muted">{state.label}</span>
        </span>
        {summary && <Icon mark={summary} />}
      </Popover.Trigger>
      <Popover.Portal>
        <Popover.Content
          align="end"
          sideOffset={6}
          collisionPadding={8}
          ref={content}
          // The first button would show its tooltip.
          onOpenAutoFocus={(event) => {
            event.preventDefault();
            content.current?.focus();
          }}
          aria-label={`The session’s ${FORGES[pull.forge].request}`}
          className="z-50 flex max-h-[80vh] w-96 max-w-[calc(100vw-1rem)] animate-appear flex-col gap-2 overflow-y-auto rounded-lg border bg-raised p-3 shadow-float outline-none"
        >
          <Outside url={pull.url} className="font-medium text-accent wrap-anywhere">
            {number} {pull.title}
          </Outside>
          <Details status={status} pull={pull} />
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  );
}

export function PullRequestInPublish(): ReactNode {
  const status = useStatus();
  if (status?.pullRequest) return <Details status={status} pull={status.pullRequest} />;
  return status?.error && <Banner tone="warning">{status.error}</Banner>;
}

function Details({ status, pull }: { status: PullRequestStatus; pull: SessionPullRequest }): ReactNode {
  const { sessionId } = useWorkspace();
  const drives = useSessionRights()?.drive === true;
  const action = useMutation({
    mutationFn: (name: 'refresh' | 'ready') =>
      api.post(`/sessions/{id}/pull-request/${name}`, { id: sessionId }),
    onSettled: () => refresh('/sessions/{id}/pull-request'),
  });
  const pending = action.isPending ? action.variables : undefined;
  const { name, request } = FORGES[pull.forge];
  const { error, notReady } = status;
  const open = pull.threads.filter(({ resolved }) => !resolved);
  return (
    <>
      <div className="flex min-h-6 items-center gap-1.5 text-xs">
        <Icon mark={STATES[pull.state]} />
        <span className="font-medium">{STATES[pull.state].label}</span>
        <span className="flex-1 truncate text-muted">into {pull.base}</span>
        <code className="text-muted">{pull.headCommit.slice(0, 8)}</code>
        {drives && (
          <IconButton
            size="sm"
            label={`Ask ${name} now`}
            icon={RefreshCw}
            disabled={action.isPending}
            className={pending === 'refresh' ? '*:animate-spin' : undefined}
            onClick={() => action.mutate('refresh')}
          />
        )}
      </div>
      {error && <Banner tone="warning">{`This may be out of date. ${error}`}</Banner>}
      {pull.conflicts && (
        <Banner tone="warning">It conflicts with {pull.base}. Update from it in Publish, then push.</Banner>
      )}
      {pull.state === 'closed' && (
        <Remark>
          It was closed without a merge. Open another {request}
          {!pull.branchDeleted && `, or reopen it on ${name}`}.
        </Remark>
      )}
      {pull.branchDeleted && (
        <Remark>
          The branch {pull.branch} was deleted.
          {pull.state !== 'merged' && ' A push from Publish brings it back.'}
        </Remark>
      )}
      <Rows label="Checks" empty={isOpen(pull) ? 'No checks have reported on this commit.' : undefined}>
        {byUrgency(pull.checks).map(({ id, name: check, status: result, description, url }) => (
          <Row key={id} mark={CHECKS[result]} name={check} url={url} detail={description} />
        ))}
      </Rows>
      <Rows label="Reviews">
        {lastVerdicts(pull.reviews).map(({ id, author, verdict, body, url }) => (
          <Row key={id} mark={VERDICTS[verdict]} name={author.login} url={url} detail={body} />
        ))}
      </Rows>
      <Rows label="Open threads">
        {open.map((thread) => {
          const last = thread.comments.at(-1);
          return (
            <Row
              key={thread.id}
              mark={{
                ...VERDICTS.commented,
                label: last?.own ? 'answered' : countOf(thread.comments.length, 'comment'),
              }}
              name={placeOf(thread) ?? 'The whole change'}
              url={last?.url}
              detail={last && `${last.author.login}: ${last.body}`}
            />
          );
        })}
      </Rows>
      {drives && pull.state === 'draft' && (
        <Button
          size="sm"
          icon={GitPullRequest}
          className="shrink-0"
          disabled={notReady !== undefined || action.isPending}
          busy={pending === 'ready'}
          onClick={() => action.mutate('ready')}
        >
          Mark ready for review
        </Button>
      )}
      {notReady && <Remark>{notReady}</Remark>}
      {action.error?.message !== error && <ErrorBanner error={action.error} />}
    </>
  );
}

function Rows({
  label,
  empty,
  children,
}: {
  label: string;
  empty?: string;
  children: ReactNode[];
}): ReactNode {
  if (children.length === 0) return empty && <Remark>{empty}</Remark>;
  return (
    <div className="text-xs">
      <p aria-hidden className="mb-1 text-muted">
        {label}
      </p>
      <ul aria-label={label} className="flex flex-col gap-1.5">
        {children}
      </ul>
    </div>
  );
}

function Row({
  mark,
  name,
  url,
  detail,
}: {
  mark: Mark;
  name: string;
  url?: string;
  detail?: string;
}): ReactNode {
  return (
    <li>
      <div className="flex items-center gap-1.5">
        <Icon mark={mark} />
        <Outside url={url} className="min-w-0 truncate">
          {name}
        </Outside>{' '}
        <span className="ml-auto shrink-0 text-muted">{mark.label}</span>
      </div>
      {detail && (
        <p className="ml-[19px] line-clamp-2 text-muted wrap-anywhere">{detail.trim().split(/\n\s*\n/, 1)}</p>
      )}
    </li>
  );
}

/** Whoever reports a check chooses its address, which may be no web address at all. */
function Outside({
  url = '',
  className,
  children,
}: {
  url?: string;
  className: string;
  children: ReactNode;
}): ReactNode {
  const href = externalUrl(url);
  if (!href) return <span className={className}>{children}</span>;
  return (
    <a
      href={href}
      target="_blank"
      rel="noopener noreferrer"
      className={clsx(className, 'rounded-sm hover:underline')}
    >
      {children}
    </a>
  );
}

function Remark({ children }: { children: ReactNode }): ReactNode {
  return <p className="text-xs text-muted wrap-anywhere">{children}</p>;
}
