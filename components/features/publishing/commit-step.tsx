import { useMutation } from '@tanstack/react-query';
import { clsx } from 'clsx';
import { ArrowDownToLine, Bot, Check, Sparkles, TriangleAlert, Undo2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { z } from 'zod';
import { StatusMark } from '@/components/features/changes';
import { api } from '@/components/platform/api';
import { useSession } from '@/components/platform/session/session';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { Banner, ErrorBanner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { Confirm } from '@/components/ui/dialog';
import { countOf } from '@/components/ui/format';
import { WritingBox } from '@/components/ui/writing-box';
import type { Publication } from '@/lib/protocol/publishing';
import { Outcome, Remark, Step, type StepProps } from './step';

export function CommitStep({ state, publishing }: StepProps): ReactNode {
  const { uncommitted, operation } = state;
  return (
    <Step title="Commit" note={uncommitted > 0 ? countOf(uncommitted, 'file') : undefined}>
      {operation && operation !== 'merge' && (
        <Banner tone="warning">
          A {operation} is under way. Finish it in the terminal, or ask the agent to.
        </Banner>
      )}
      {uncommitted > 0 ? <Files state={state} /> : !operation && <Remark>Everything is committed.</Remark>}
      {operation === 'merge' && <OpenMerge state={state} publishing={publishing} />}
      {!operation && <Decisions state={state} publishing={publishing} />}
      {!operation && uncommitted > 0 && <Message state={state} publishing={publishing} />}
      <Outcome publishing={publishing} of={['commit', 'update/decide']} />
    </Step>
  );
}

function Files({ state: { files, uncommitted } }: { state: Publication }): ReactNode {
  const { openFile } = useWorkspace();
  return (
    <ul aria-label="Uncommitted files" className="-mx-1 max-h-48 overflow-y-auto">
      {files.map(({ path, change }) => (
        <li key={`${change} ${path}`}>
          <button
            type="button"
            title={path}
            aria-label={`${path}, ${change}`}
            aria-disabled={change === 'deleted'}
            className="flex h-6 w-full items-center gap-2 rounded px-1 text-left -outline-offset-2 hover:bg-hover"
            onClick={() => change !== 'deleted' && openFile(path, { preview: true })}
          >
            <span className={clsx('flex-1 truncate', change === 'deleted' && 'line-through')}>{path}</span>
            {change === 'conflicted' ? (
              <TriangleAlert aria-hidden size={13} className="text-danger" />
            ) : (
              <StatusMark status={change} />
            )}
          </button>
        </li>
      ))}
      {uncommitted > files.length && (
        <li className="px-1 text-xs text-muted">and {uncommitted - files.length} more</li>
      )}
    </ul>
  );
}

function Message({ publishing }: StepProps): ReactNode {
  const { sessionId, storage } = useWorkspace();
  const [message, setMessage] = useState(() => storage.read('commit-message', z.string()) ?? '');
  const write = (text: string): void => {
    setMessage(text);
    storage.write('commit-message', text);
  };
  const drafting = useMutation({
    mutationFn: () => api.post('/sessions/{id}/drafts', { id: sessionId, body: { kind: 'commit-message' } }),
    onSuccess: ({ text }) => write(text),
  });
  const ready = message.trim() !== '' && !publishing.pending && !drafting.isPending;
  const commit = (): void => {
    if (ready)
      publishing.run('commit', { message }).then(
        () => write(''),
        () => undefined,
      );
  };
  return (
    <>
      <WritingBox
        label="Commit message"
        placeholder="Commit message"
        className="max-h-60 min-h-16"
        value={message}
        onValue={write}
        onSubmit={commit}
      />
      <div className="flex flex-wrap gap-1.5 *:flex-1">
        <Button size="sm" icon={Sparkles} busy={drafting.isPending} onClick={() => drafting.mutate()}>
          Draft message
        </Button>
        <Button
          size="sm"
          variant="primary"
          icon={Check}
          disabled={!ready}
          busy={publishing.pending === 'commit'}
          onClick={commit}
        >
          Commit all
        </Button>
      </div>
      <ErrorBanner error={drafting.error} />
    </>
  );
}

function OpenMerge({ state, publishing }: StepProps): ReactNode {
  const { sessionId, layout } = useWorkspace();
  const working = useSession((view) => view.state?.status === 'running' || view.state?.status === 'waiting');
  const conflicts = state.conflicts.length;
  const marked = state.conflicts.some(({ kind }) => kind === 'lines');
  const handOver = useMutation({
    mutationFn: () => api.post('/sessions/{id}/publish/update/hand-over', { id: sessionId }),
    onSuccess: () => layout.bringToFront('chat'),
  });
  const disabled = working || publishing.pending !== undefined;
  return (
    <>
      <Banner tone={conflicts > 0 ? 'warning' : 'info'}>
        {conflicts > 0
          ? `The merge has conflicts in ${countOf(conflicts, 'file')}. Your commits are safe. ${marked ? 'Settle the marked lines' : 'Decide each'}, then finish it.`
          : 'The conflicts are settled. Finish the merge to commit it.'}
      </Banner>
      <Decisions state={state} publishing={publishing} />
      {conflicts > 0 && (
        <Button
          size="sm"
          variant="primary"
          icon={Bot}
          disabled={disabled}
          busy={handOver.isPending}
          onClick={() => handOver.mutate()}
        >
          Ask the agent to resolve
        </Button>
      )}
      <div className="flex flex-wrap gap-1.5 *:flex-1">
        <Button
          size="sm"
          icon={Check}
          disabled={disabled}
          busy={publishing.pending === 'commit'}
          onClick={() => publishing.start('commit', {})}
        >
          Finish merge
        </Button>
        <Confirm
          title="Abandon this merge?"
          description="The files go back to your last commit. Edits made since the merge began are kept in the git ref refs/berth/abandoned."
          action="Abandon merge"
          onConfirm={() => publishing.run('update/abandon')}
        >
          <Button size="sm" icon={Undo2} disabled={disabled}>
            Abandon
          </Button>
        </Confirm>
      </div>
      <ErrorBanner error={handOver.error} />
    </>
  );
}

const CHOICES = {
  whole: {
    cause: 'Both sides changed it, and git cannot merge it.',
    ours: 'Keep ours',
    theirs: 'Take theirs',
  },
  'only-ours': {
    cause: 'They deleted or moved it, and this session changed it.',
    ours: 'Keep it',
    theirs: 'Delete it',
  },
  'only-theirs': {
    cause: 'This session deleted or moved it, and they changed it.',
    ours: 'Delete it',
    theirs: 'Keep it',
  },
};

/** The conflicts that have no lines to settle. */
function Decisions({ state, publishing }: StepProps): ReactNode {
  return state.conflicts.map(
    ({ path, kind }) =>
      kind !== 'lines' && (
        <fieldset key={path} className="flex min-w-0 flex-col gap-1.5">
          <legend className="font-medium wrap-anywhere">{path}</legend>
          <Remark>{CHOICES[kind].cause}</Remark>
          <div className="flex gap-1.5 *:flex-1">
            {(['ours', 'theirs'] as const).map((keep) => (
              <Button
                key={keep}
                size="sm"
                disabled={publishing.pending !== undefined}
                onClick={() => publishing.start('update/decide', { path, keep })}
              >
                {CHOICES[kind][keep]}
              </Button>
            ))}
          </div>
        </fieldset>
      ),
  );
}

export function UpdateStep({ state, publishing }: StepProps): ReactNode {
  const { base, branch, behindBase, behindBranch, operation } = state;
  const disabled = publishing.pending !== undefined || operation !== undefined;
  const busy = publishing.pending === 'update';
  return (
    <Step title="Update" note={behindBase > 0 ? `${countOf(behindBase, 'commit')} behind` : 'Up to date'}>
      <Button
        size="sm"
        icon={ArrowDownToLine}
        disabled={disabled}
        busy={busy}
        onClick={() => publishing.start('update', {})}
      >
        <span className="truncate">Update from {base}</span>
      </Button>
      {behindBranch > 0 && (
        <Button
          size="sm"
          icon={ArrowDownToLine}
          disabled={disabled}
          onClick={() => publishing.start('update', { from: 'branch' })}
        >
          <span className="truncate">Update from {branch}</span>
        </Button>
      )}
      <Outcome publishing={publishing} of={['update', 'fetch']} />
    </Step>
  );
}
