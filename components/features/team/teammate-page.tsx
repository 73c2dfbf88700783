import { useMutation } from '@tanstack/react-query';
import { ArrowUp, Power } from 'lucide-react';
import { type ReactNode, useCallback, useMemo, useRef } from 'react';
import { AgentContext, type OpenFile, OpenFileContext } from '@/components/content/contexts';
import { ConnectionBanner, TranscriptList } from '@/components/features/chat';
import { api } from '@/components/platform/api';
import {
  SessionProvider,
  useOutbox,
  useSession,
  useSessionClient,
} from '@/components/platform/session/session';
import { StatusLabel } from '@/components/platform/session/session-status';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { Banner } from '@/components/ui/banner';
import { Button, IconButton } from '@/components/ui/button';
import { isComposing } from '@/components/ui/composing';
import { formatCost, formatTokens } from '@/components/ui/format';
import { Loading } from '@/components/ui/spinner';
import { toastError } from '@/components/ui/toast';
import { totalTokens } from '@/lib/protocol/content';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import type { ShutdownCause, TeamState } from '@/lib/protocol/team';
import { worktreeOf } from '@/lib/text/worktrees';
import { useTasks, useTeam } from './queries';
import { TeamPage } from './team-page';

/** One teammate's live transcript, in the chat's own rows. */
export function TeammatePage({ id, name }: { id: string; name: string }): ReactNode {
  const { sessionId, readOnly } = useWorkspace();
  const teammate = useTeam().data?.teammates.find((each) => each.id === id);
  const identity = useMemo(() => ({ id, name }), [id, name]);
  const stop = useMutation({
    mutationFn: () => api.post('/sessions/{id}/teammates/{name}/stop', { id: sessionId, name }),
    onError: toastError,
  });

  const facts = teammate && (
    <>
      <span className="mr-auto truncate">{teammate.role}</span>
      <TeammateStatus teammate={teammate} />
      <span className="@max-lg:hidden">{formatTokens(totalTokens(teammate.usage))} tokens</span>
      <span>{formatCost(teammate.usage)}</span>
    </>
  );
  const stopButton = !readOnly && teammate && !teammate.shutDown && (
    <Button size="sm" aria-label={`Stop ${name}`} busy={stop.isPending} onClick={() => stop.mutate()}>
      Stop
    </Button>
  );
  return (
    <TeamPage name={`Teammate: ${name}`} title={name} facts={facts} actions={stopButton}>
      {teammate?.needsPlan && !teammate.shutDown && (
        <Banner flush>It only reads until the lead approves its plan.</Banner>
      )}
      <OpenFileContext value={useOpenWorkedFile()}>
        <AgentContext value={id}>
          <SessionProvider id={sessionId} teammate={identity}>
            <Conversation
              placeholder={`Write to ${name}${teammate?.shutDown ? ', which brings it back' : ''}`}
            />
          </SessionProvider>
        </AgentContext>
      </OpenFileContext>
    </TeamPage>
  );
}

/** A completed task's worktree is gone, and its files are in the workspace. */
function useOpenWorkedFile(): OpenFile {
  const { openFile } = useWorkspace();
  const tasks = useTasks().data;
  return useCallback(
    (path, line) => {
      const absolute = `${WORKSPACE}/${path}`;
      const task = tasks?.find(({ id }) => absolute.startsWith(`${worktreeOf(id)}/`));
      const merged = task?.status === 'completed' && absolute.slice(worktreeOf(task.id).length + 1);
      openFile(merged || path, { preview: true, line });
    },
    [openFile, tasks],
  );
}

function Conversation({ placeholder }: { placeholder: string }): ReactNode {
  const { readOnly } = useWorkspace();
  const { outbox } = useSessionClient();
  const opened = useSession((view) => view.state !== undefined);
  const draft = useOutbox((view) => view.draft);
  const refusal = useOutbox((view) => view.refusal);
  const input = useRef<HTMLTextAreaElement>(null);
  return (
    <>
      {opened ? (
        <TranscriptList onAnswered={() => input.current?.focus()} />
      ) : (
        <div className="min-h-0 flex-1">
          <Loading label="Opening the transcript" />
        </div>
      )}
      <div className="mx-auto flex w-full max-w-3xl flex-col gap-1.5 px-4 pb-3">
        <ConnectionBanner />
        {refusal && <Banner tone="danger">Not sent. {refusal}</Banner>}
        {!readOnly && (
          <div className="flex items-end gap-1.5 rounded-lg border border-line-strong bg-raised p-1.5 transition-colors has-[textarea:focus]:border-accent">
            <textarea
              ref={input}
              aria-label={placeholder}
              placeholder={placeholder}
              rows={1}
              dir="auto"
              enterKeyHint="send"
              value={draft}
              className="field-sizing-content max-h-[35vh] min-w-0 flex-1 resize-none self-center px-1.5 text-base outline-none pointer-coarse:text-lg"
              onChange={(event) => outbox.setDraft(event.target.value)}
              onKeyDown={(event) => {
                if (event.key !== 'Enter' || event.shiftKey || isComposing(event.nativeEvent)) return;
                event.preventDefault();
                outbox.sendDraft();
              }}
            />
            <IconButton
              size="sm"
              variant="primary"
              label="Send"
              icon={ArrowUp}
              disabled={draft.trim() === ''}
              className="pointer-coarse:size-8"
              onClick={() => outbox.sendDraft()}
            />
          </div>
        )}
      </div>
    </>
  );
}

const CAUSES: Record<Exclude<ShutdownCause, 'failed'>, string> = {
  agreed: 'Shut down',
  idle: 'Shut down when idle',
  stopped: 'Stopped',
};

export function TeammateStatus({ teammate }: { teammate: TeamState['teammates'][number] }): ReactNode {
  const { status, shutDown } = teammate;
  if (shutDown === 'failed') return <StatusLabel status="error" />;
  if (status !== 'shut_down') return <StatusLabel status={status === 'working' ? 'running' : status} />;
  return (
    <span className="flex shrink-0 items-center gap-1.5 text-xs text-muted">
      <Power aria-hidden size={13} />
      {CAUSES[shutDown ?? 'agreed']}
    </span>
  );
}
