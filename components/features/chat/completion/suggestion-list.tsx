import { Folder } from 'lucide-react';
import type { ReactNode } from 'react';
import { nameOf, parentOf } from '@/components/platform/workspace/workspace-paths';
import { FileIcon } from '@/components/ui/file-icon';
import { countOf } from '@/components/ui/format';
import { Listbox, optionId } from '@/components/ui/listbox';
import { Spinner } from '@/components/ui/spinner';
import type { CommandSummary } from '@/lib/protocol/commands';
import type { Completion } from './use-completion';
import type { Suggestion } from './use-suggestions';

/** The text box keeps the focus, and names the active option by this id. */
export function activeOptionId({ kind, items, listId, active }: Completion): string | undefined {
  return kind && items[active] ? optionId(listId, active) : undefined;
}

export function SuggestionList({ completion }: { completion: Completion }): ReactNode {
  const { kind, items, error, listId, active, accept } = completion;
  return (
    <>
      <span aria-live="polite" className="sr-only">
        {activeOptionId(completion) && countOf(items.length, 'suggestion')}
      </span>
      {kind && (
        <div className="absolute inset-x-0 bottom-full z-10 mb-1.5 animate-appear overflow-hidden rounded-lg border bg-raised shadow-float">
          {items.length === 0 ? (
            <output className="flex items-center gap-2 px-3 py-2 text-muted">
              {!error && <Spinner />}
              {error?.message ?? 'Looking…'}
            </output>
          ) : (
            <Listbox
              id={listId}
              tabIndex={0}
              aria-label={kind === 'command' ? 'Commands' : 'Files and folders'}
              className="max-h-[min(18rem,40vh)]"
              items={items}
              keyOf={(item) => item.text}
              active={active}
              onChoose={accept}
            >
              {(item) => <Label item={item} />}
            </Listbox>
          )}
        </div>
      )}
    </>
  );
}

function Label({ item }: { item: Suggestion }): ReactNode {
  if ('command' in item) {
    return (
      <>
        <CommandName command={item.command} className="max-w-3/4 min-w-38 shrink-0 truncate" />
        <span className="truncate text-xs text-muted">{item.command.description}</span>
      </>
    );
  }
  const path = item.path.replace(/\/$/, '');
  const folder = path !== item.path;
  return (
    <>
      {folder ? <Folder aria-hidden size={14} className="shrink-0 text-muted" /> : <FileIcon name={path} />}
      <span className="max-w-3/4 shrink-0 truncate">{nameOf(path) + (folder ? '/' : '')}</span>
      <span className="truncate text-xs text-muted">{parentOf(path)}</span>
    </>
  );
}

export function CommandName({
  command,
  className,
}: {
  command: CommandSummary;
  className?: string;
}): ReactNode {
  return (
    <span className={className}>
      <code className="text-xs">/{command.name}</code>
      {command.argumentHint && <span className="text-xs text-muted"> {command.argumentHint}</span>}
    </span>
  );
}
