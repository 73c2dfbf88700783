import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Markdown } from '@/components/content/markdown';
import { api } from '@/components/platform/api';
import { routeKey } from '@/components/platform/queries';
import { ErrorBanner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { copyText } from '@/components/ui/copy-button';
import { Dialog, DialogActions } from '@/components/ui/dialog';
import { Loading } from '@/components/ui/spinner';
import type { DraftKind } from '@/lib/protocol/chores';

export const DRAFT_TITLES: Record<DraftKind, string> = {
  'conversation-recap': 'Recap the conversation',
  'history-recap': 'Recap recent commits',
  'commit-message': 'Draft a commit message',
};

type Props = { sessionId: string; kind: DraftKind; onClose: () => void };

export function DraftDialog({ sessionId, kind, onClose }: Props): ReactNode {
  // Each answer is paid for, so it is asked for again only by a click.
  const { data, error, isFetching, refetch } = useQuery({
    queryKey: routeKey('/sessions/{id}/drafts', { id: sessionId, body: { kind } }),
    queryFn: ({ signal }) => api.post('/sessions/{id}/drafts', { id: sessionId, body: { kind }, signal }),
    staleTime: 'static',
    gcTime: 0,
    retry: false,
  });
  const text = isFetching ? undefined : data?.text;
  return (
    <Dialog
      title={DRAFT_TITLES[kind]}
      description="Written by the small model. The agent does not see it."
      onClose={onClose}
    >
      <div className="flex flex-col gap-3">
        {isFetching ? <Loading label="Writing…" /> : <ErrorBanner error={error} />}
        {text && kind === 'commit-message' && (
          <pre className="rounded-md border bg-panel p-3 text-xs/5 whitespace-pre-wrap wrap-anywhere">
            {text}
          </pre>
        )}
        {text && kind !== 'commit-message' && <Markdown text={text} linksFiles={false} />}
        <DialogActions>
          <Button disabled={isFetching} onClick={() => void refetch()}>
            Write again
          </Button>
          <Button variant="primary" disabled={!text} onClick={() => void copyText(text ?? '')}>
            Copy
          </Button>
        </DialogActions>
      </div>
    </Dialog>
  );
}
