import { useMutation, useQuery } from '@tanstack/react-query';
import { clsx } from 'clsx';
import { GitFork } from 'lucide-react';
import { createContext, type ReactNode, useState } from 'react';
import { api } from '@/components/platform/api';
import { navigate } from '@/components/platform/link';
import { apiQuery } from '@/components/platform/queries';
import { useSession, useSessionClient } from '@/components/platform/session/session';
import { useSessionRights } from '@/components/platform/session/session-rights';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { Banner, ErrorBanner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { Dialog, DialogActions } from '@/components/ui/dialog';
import { Form } from '@/components/ui/form';
import { countOf } from '@/components/ui/format';
import { keyboardScrollable } from '@/components/ui/keyboard-scrollable';
import { Segmented } from '@/components/ui/segmented';
import { Spinner } from '@/components/ui/spinner';
import type { ChangesSince, CheckpointList, RewindScope } from '@/lib/protocol/checkpoints';

export type RewindTarget = {
  checkpointId: string;
  /** The scope of the rewind that this undoes. */
  undoing?: RewindScope;
};

/** Opens the dialog. It is kept outside the rows, which are unmounted when they scroll out of sight. */
export const OfferRewindContext = createContext<((target: RewindTarget) => void) | undefined>(undefined);

const SCOPES = [
  { value: 'both', label: 'Both' },
  { value: 'files', label: 'Files' },
  { value: 'conversation', label: 'Conversation' },
] as const;

const MOMENTS = [
  { value: 'before', label: 'Before the message' },
  { value: 'after', label: 'After its turn' },
] as const;

const TITLES = { before: 'Go back to before this message', after: 'Go back to after this message’s turn' };

export function RewindDialog({
  checkpointId: offered,
  undoing,
  onClose,
}: RewindTarget & { onClose: () => void }): ReactNode {
  const client = useSessionClient();
  const { sessionId } = useWorkspace();
  const drives = useSessionRights()?.drive === true;
  const team = useSession((view) => view.state?.team);
  const [scope, setScope] = useState<RewindScope>(undoing ?? (team ? 'files' : 'both'));
  const [moment, setMoment] = useState<'before' | 'after'>('before');
  const { data: list } = useQuery({
    ...apiQuery('/sessions/{id}/checkpoints', { id: sessionId }),
    enabled: !undoing,
    gcTime: 0,
  });
  const turnEnd = list && turnEndAfter(list, offered);
  const checkpointId = (moment === 'after' && turnEnd) || offered;
  const { data: preview, error } = useQuery({
    ...apiQuery('/sessions/{id}/checkpoints/{checkpointId}', { id: sessionId, checkpointId }),
    gcTime: 0,
  });

  const rewind = useMutation({
    mutationFn: () => api.post('/sessions/{id}/rewind', { id: sessionId, body: { checkpointId, scope } }),
    onSuccess() {
      // Most people go back in order to say it differently.
      const { items } = client.store.getState().transcript;
      const message = items.find((item) => item.kind === 'message' && item.checkpointId === checkpointId);
      const blank = client.outbox.store.getState().draft.trim() === '';
      if (scope !== 'files' && message?.kind === 'message' && blank) client.outbox.setDraft(message.text);
      onClose();
    },
  });
  const fork = useMutation({
    mutationFn: () => api.post('/sessions/{id}/forks', { id: sessionId, body: { checkpointId } }),
    onSuccess: ({ id }) => navigate(`/sessions/${id}`),
  });
  const busy = rewind.isPending || fork.isPending;
  const hasFiles = preview?.changes !== undefined;

  return (
    <Dialog
      title={undoing ? 'Undo the rewind' : TITLES[moment]}
      description={
        undoing ? (
          'Returns to how things were just before it.'
        ) : (
          <span dir="auto" className="line-clamp-2 min-h-5">
            {preview?.checkpoint.text}
          </span>
        )
      }
      onClose={onClose}
    >
      <Form onSubmit={() => rewind.mutate()}>
        {turnEnd && (
          <Segmented label="Where to go back to" value={moment} options={MOMENTS} onValue={setMoment} />
        )}
        {drives && !undoing && !team && (
          <Segmented label="What to rewind" value={scope} options={SCOPES} onValue={setScope} />
        )}
        {!preview && !error && (
          <output className="flex h-16 items-center justify-center gap-2 text-muted">
            <Spinner /> Comparing the files…
          </output>
        )}
        {preview && scope === 'conversation' && <p>The files stay as they are.</p>}
        {preview &&
          scope !== 'conversation' &&
          (preview.changes ? (
            <FilesPreview changes={preview.changes} />
          ) : (
            <Banner tone="warning">
              The files cannot be rewound to here. {preview.checkpoint.filesLost}
            </Banner>
          ))}
        {preview && drives && (
          <p>
            {describeConversation(scope, preview.messages)}{' '}
            <span className="text-muted">
              Its turn and jobs stop first. Commits, the mode and approvals stay. You can undo this.
            </span>
          </p>
        )}
        <ErrorBanner error={error ?? rewind.error ?? fork.error} />
        <DialogActions>
          {!undoing && !team && (
            <Button
              icon={GitFork}
              className="mr-auto"
              busy={fork.isPending}
              disabled={busy || !hasFiles}
              onClick={() => fork.mutate()}
            >
              Fork from here
            </Button>
          )}
          <Button onClick={onClose}>Cancel</Button>
          {drives && (
            <Button
              type="submit"
              variant="primary"
              busy={rewind.isPending}
              disabled={busy || (scope !== 'conversation' && !hasFiles)}
            >
              {undoing ? 'Undo' : 'Rewind'}
            </Button>
          )}
        </DialogActions>
      </Form>
    </Dialog>
  );
}

/** The last before the next message, since a job or a teammate can start further turns. */
function turnEndAfter({ checkpoints, turnEnds }: CheckpointList, checkpointId: string): string | undefined {
  const at = checkpoints.findIndex(({ id }) => id === checkpointId);
  const [message, next] = [checkpoints[at], checkpoints[at + 1]];
  const own = turnEnds.filter(({ seq }) => message && seq > message.seq && (!next || seq <= next.seq));
  return own.at(-1)?.id;
}

function describeConversation(scope: RewindScope, messages: number): string {
  if (scope === 'files') return 'The agent keeps the conversation, and is told.';
  if (messages === 0) return 'The agent gets back the conversation as it was then.';
  return `The agent forgets ${messages === 1 ? '1 message and its answer' : `${messages} messages and their answers`}.`;
}

const MAX_ROWS = 200;

/** What a rewind does about each kind of change. */
const EFFECTS = {
  added: { label: 'Remove', tone: 'text-danger' },
  modified: { label: 'Revert', tone: 'text-muted' },
  deleted: { label: 'Restore', tone: 'text-success' },
};
const REASONS = {
  ignored: 'Ignored',
  large: 'Too large',
  repository: 'Repository',
  unreadable: 'Unreadable',
};

const MERGES = {
  closes: 'The merge that is open is abandoned.',
  reopens: 'The merge that was open then is opened again.',
};

function FilesPreview({ changes }: { changes: ChangesSince }): ReactNode {
  const { files, total, uncovered, conflicts, keepsMerged, merge } = changes;
  return (
    <div className="flex flex-col gap-1.5">
      <p>
        {total === 0 ? 'No file changes.' : `${countOf(total, 'file changes', 'files change')}.`}
        {keepsMerged && " Other people's work that was merged since stays."}
        {merge && ` ${MERGES[merge]}`}
      </p>
      {total > 0 && (
        <PathList
          label="Files that change"
          total={total}
          rows={files.map(({ path, change }) => ({ path, ...EFFECTS[change] }))}
        />
      )}
      {conflicts.length > 0 && (
        <>
          <p>
            These conflict with merged work. Text gets conflict markers, and other files keep the merged
            version.
          </p>
          <PathList
            label="Conflicts"
            total={conflicts.length}
            rows={conflicts.map((path) => ({ path, label: 'Conflict', tone: 'text-danger' }))}
          />
        </>
      )}
      <details className="text-xs text-muted">
        <summary className="w-fit cursor-pointer rounded-sm py-1 hover:text-ink">
          Not covered{uncovered.length > 0 && ` (${uncovered.length})`}
        </summary>
        <p className="mb-1.5">
          Ignored folders, new or large ignored files, very large files and nested repositories stay as they
          are.
        </p>
        {uncovered.length > 0 && (
          <PathList
            label="Not covered"
            total={uncovered.length}
            rows={uncovered.map(({ path, reason }) => ({ path, label: REASONS[reason], tone: 'text-muted' }))}
          />
        )}
      </details>
    </div>
  );
}

type Row = { path: string; label: string; tone: string };

function PathList({ label, rows, total }: { label: string; rows: Row[]; total: number }): ReactNode {
  const shown = rows.slice(0, MAX_ROWS);
  return (
    <ul
      aria-label={label}
      ref={keyboardScrollable}
      className="max-h-52 overflow-y-auto rounded-md border bg-panel px-2.5 py-1 text-xs"
    >
      {shown.map((row) => (
        <li key={row.path} className="flex justify-between gap-3 py-0.5">
          <span className="min-w-0 font-mono text-ink wrap-anywhere">{row.path}</span>
          <span className={clsx('shrink-0', row.tone)}>{row.label}</span>
        </li>
      ))}
      {total > shown.length && <li className="py-0.5 text-muted">and {total - shown.length} more</li>}
    </ul>
  );
}
