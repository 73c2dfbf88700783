import { useMutation } from '@tanstack/react-query';
import { clsx } from 'clsx';
import { Check, Sparkles, TriangleAlert } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { z } from 'zod';
import { StatusMark } from '@/components/features/changes';
import { api } from '@/components/platform/api';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { Banner, ErrorBanner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { countOf } from '@/components/ui/format';
import { WritingBox } from '@/components/ui/writing-box';
import type { Publication } from '@/lib/protocol/publishing';
import { Decisions } from './decisions';
import { OpenMerge } from './open-merge';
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
