import { clsx } from 'clsx';
import { SquareSlash } from 'lucide-react';
import type { ReactNode } from 'react';
import { CheckpointChoices } from '@/components/features/checkpoints';
import { useUser } from '@/components/platform/account';
import { useSessionClient } from '@/components/platform/session/session';
import { useSessionRights } from '@/components/platform/session/session-rights';
import { Button } from '@/components/ui/button';
import { keyboardScrollable } from '@/components/ui/keyboard-scrollable';
import type { OutputOf } from '@/lib/protocol/commands';
import type { CommandItem } from '@/lib/transcript/conversation-items';
import { ContextOutput } from './context-output';
import { CostOutput } from './cost-output';
import { HelpOutput } from './help-output';

/** A command that Berth answered itself. */
export function CommandRow({ item }: { item: CommandItem }): ReactNode {
  const { text, author, output } = item;
  const reader = useUser();
  const failed = output.kind === 'refused' || output.kind === 'unknown';
  return (
    <section aria-label="Command" className="py-2">
      <div className={clsx('rounded-lg border px-3 py-2', failed && 'border-warning/25 bg-warning-soft')}>
        <div className="mb-1.5 flex gap-2 text-xs text-muted">
          <SquareSlash aria-hidden size={14} className={clsx('mt-px shrink-0', failed && 'text-warning')} />
          <code
            ref={keyboardScrollable}
            className="max-h-40 min-w-0 flex-1 overflow-y-auto whitespace-pre-wrap wrap-anywhere"
          >
            {text}
          </code>
          {author.id !== reader.id && <span className="max-w-1/2 truncate">{author.name}</span>}
        </div>
        <Output item={item} />
        {failed && author.id === reader.id && <Retry item={item} />}
      </div>
    </section>
  );
}

function Output({ item: { output } }: { item: CommandItem }): ReactNode {
  switch (output.kind) {
    case 'done':
    case 'refused':
    case 'unknown':
      return <p className="wrap-anywhere">{output.text}</p>;
    case 'help':
      return <HelpOutput commands={output.commands} />;
    case 'checkpoints':
      return <CheckpointChoices {...output} />;
    case 'cost':
      return <CostOutput {...output} />;
    case 'context':
      return <ContextOutput {...output} />;
    case 'models':
      return <ModelList {...output} />;
  }
}

function Retry({ item: { text, output } }: { item: CommandItem }): ReactNode {
  const { outbox } = useSessionClient();
  if (!useSessionRights()?.drive) return null;
  const edit = ({ currentTarget }: { currentTarget: HTMLElement }): void => {
    outbox.returnToDraft(text);
    currentTarget
      .closest('[aria-label=Chat]')
      ?.querySelector<HTMLElement>('[aria-label=Message]:enabled')
      ?.focus();
  };
  return (
    <div className="mt-2 flex gap-1.5">
      <Button size="sm" onClick={edit}>
        Edit
      </Button>
      {output.kind === 'unknown' && (
        <Button size="sm" onClick={() => outbox.send(` ${text}`)}>
          Send as a message
        </Button>
      )}
    </div>
  );
}

function ModelList({ models }: OutputOf<'models'>): ReactNode {
  const { outbox } = useSessionClient();
  const drives = useSessionRights()?.drive;
  if (models.length === 0)
    return <p className="text-muted">No model can be used. An admin can set one up under Admin → Models.</p>;
  return (
    <ul className="flex flex-col gap-1">
      {models.map(({ model, endpoint, current }) => {
        const name = `${model} at ${endpoint}`;
        return (
          <li key={name} className="flex h-6 items-center gap-2">
            <span className={clsx('truncate', current && 'font-medium')}>{model}</span>
            <span className="min-w-0 flex-1 truncate text-xs text-muted">{endpoint}</span>
            {current ? (
              <span className="px-2 text-xs text-muted">In use</span>
            ) : (
              drives && (
                <Button size="sm" aria-label={`Use ${name}`} onClick={() => outbox.send(`/model ${name}`)}>
                  Use
                </Button>
              )
            )}
          </li>
        );
      })}
    </ul>
  );
}
