import { useMutation } from '@tanstack/react-query';
import { clsx } from 'clsx';
import { ArrowDownToLine, Bot, Check, GitGraph, Sparkles, TriangleAlert, Undo2 } from 'lucide-react';
import { type ComponentProps, type ReactNode, useState } from 'react';
import { z } from 'zod';
import { StatusMark } from '@/components/features/changes';
import { api } from '@/components/platform/api';
import { useSession } from '@/components/platform/session/session';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { Banner, ErrorBanner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { withTick } from '@/components/ui/checkbox';
import { Confirm } from '@/components/ui/dialog';
import { countOf } from '@/components/ui/format';
import { WritingBox } from '@/components/ui/writing-box';
import type { NewUpdate, Publication, UpdateSource } from '@/lib/protocol/publishing';
import { Outcome, Remark, Step, type StepProps } from './step';

export function CommitStep({ state, publishing }: StepProps): ReactNode {
  const { uncommitted, operation, files } = state;
  const [unticked, setUnticked] = useState<string[]>([]);
  const chosen = files.map(({ path }) => path).filter((path) => !unticked.includes(path));
  const ticks = operation || uncommitted < 2 ? undefined : { unticked, setUnticked };
  const paths = ticks && chosen.length < files.length ? chosen : undefined;
  return (
    <Step title="Commit" note={uncommitted > 0 ? countOf(uncommitted, 'file') : undefined}>
      {operation && operation !== 'merge' && (
        <Banner tone="warning">
          A {operation} is under way. Finish it in the terminal, or ask the agent to.
        </Banner>
      )}
      {uncommitted > 0 ? (
        <Files state={state} ticks={ticks} />
      ) : (
        !operation && <Remark>Everything is committed.</Remark>
      )}
      {operation === 'merge' && <OpenMerge state={state} publishing={publishing} />}
      {!operation && <Decisions state={state} publishing={publishing} />}
      {!operation && uncommitted > 0 && (
        <Message publishing={publishing} paths={paths} onDone={() => setUnticked([])} />
      )}
      <Outcome publishing={publishing} of={['commit', 'update/decide']} />
    </Step>
  );
}

type Ticks = { unticked: string[]; setUnticked: (paths: string[]) => void };

function Files({ state: { files, uncommitted }, ticks }: { state: Publication; ticks?: Ticks }): ReactNode {
  const { openFile } = useWorkspace();
  return (
    <ul aria-label="Uncommitted files" className="-mx-1 max-h-48 overflow-y-auto">
      {files.map(({ path, change }) => (
        <li key={`${change} ${path}`} className="flex items-center">
          {ticks && (
            <label className="grid size-6 shrink-0 place-items-center">
              <input
                type="checkbox"
                aria-label={`Commit ${path}`}
                className="accent-accent"
                checked={!ticks.unticked.includes(path)}
                onChange={({ target }) => ticks.setUnticked(withTick(ticks.unticked, path, !target.checked))}
              />
            </label>
          )}
          <button
            type="button"
            title={path}
            aria-label={`${path}, ${change}`}
            aria-disabled={change === 'deleted'}
            className="flex h-6 min-w-0 flex-1 items-center gap-2 rounded px-1 text-left -outline-offset-2 hover:bg-hover"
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

type MessageProps = Pick<StepProps, 'publishing'> & { paths?: string[]; onDone: () => void };

function Message({ publishing, paths, onDone }: MessageProps): ReactNode {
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
  const ready = message.trim() !== '' && paths?.length !== 0 && !publishing.pending && !drafting.isPending;
  const commit = (): void => {
    if (ready)
      publishing.run('commit', { message, paths }).then(
        () => {
          write('');
          onDone();
        },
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
          {paths ? `Commit ${countOf(paths.length, 'file')}` : 'Commit all'}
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
  const what = state.rebasing ? 'rebase' : 'merge';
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
          ? `The ${what} has conflicts in ${countOf(conflicts, 'file')}. Your commits are safe. ${marked ? 'Settle the marked lines' : 'Decide each'}, then finish it.`
          : `The conflicts are settled. Finish the ${what} to commit it.`}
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
          Finish {what}
        </Button>
        <Confirm
          title={`Abandon this ${what}?`}
          description={`The files go back to your last commit. Edits made since the ${what} began are kept in the git ref refs/berth/abandoned.`}
          action={`Abandon ${what}`}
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
  const { base, branch, behindBase, behindBranch, operation, rebasing } = state;
  const [pressed, setPressed] = useState<string>();
  const button = (wanted: NewUpdate): ComponentProps<typeof Button> => ({
    size: 'sm',
    disabled: publishing.pending !== undefined || operation !== undefined,
    busy: publishing.pending === 'update' && pressed === wanted.from + wanted.how,
    onClick() {
      setPressed(wanted.from + wanted.how);
      publishing.start('update', wanted);
    },
  });
  const source = (from: UpdateSource, name: string): ReactNode => (
    <>
      <Button {...button({ from, how: 'merge' })} icon={ArrowDownToLine}>
        <span className="truncate">Update from {name}</span>
      </Button>
      <Button {...button({ from, how: 'rebase' })} icon={GitGraph}>
        <span className="truncate">Rebase onto {name}</span>
      </Button>
    </>
  );
  return (
    <Step title="Update" note={behindBase > 0 ? `${countOf(behindBase, 'commit')} behind` : 'Up to date'}>
      {rebasing && !operation && (
        <Banner
          tone="info"
          actions={<Button {...button({ from: rebasing, how: 'rebase' })}>Finish rebase</Button>}
        >
          The last commit is the merge that a rebase begins with.
        </Banner>
      )}
      {source('base', base)}
      {behindBranch > 0 && source('branch', branch)}
      <Outcome publishing={publishing} of={['update', 'fetch']} />
    </Step>
  );
}
