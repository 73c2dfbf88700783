import { clsx } from 'clsx';
import { Code, Copy, Download, Eye, Save, SaveAll, X } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, useEffect, useRef } from 'react';
import { type Command, useCommands } from '@/components/platform/commands';
import { activeTab, canFlip, isDirty, type Tab } from '@/components/platform/workspace/tab';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { download } from '@/components/platform/workspace/workspace-files';
import { nameOf, parentOf } from '@/components/platform/workspace/workspace-paths';
import { Button, IconButton } from '@/components/ui/button';
import { copyText } from '@/components/ui/copy-button';
import { FileIcon } from '@/components/ui/file-icon';

type Props = { tabs: Tab[]; active: Tab; onClose: (tab: Tab) => void };

export function TabStrip({ tabs, active, onClose }: Props): ReactNode {
  const { editor } = useWorkspace();
  const strip = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const selected = strip.current?.querySelector<HTMLElement>(`[data-tab="${active.id}"]`);
    selected?.parentElement?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
    if (strip.current?.contains(document.activeElement)) selected?.focus();
  }, [active.id]);

  const onKeyDown = (event: KeyboardEvent): void => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const next = step && tabs.at((tabs.indexOf(active) + step) % tabs.length);
    if (next) void editor.open(next.path, { preview: true });
    if (event.key === 'Delete') onClose(active);
  };

  return (
    <div
      ref={strip}
      role="tablist"
      aria-label="Open files"
      className="flex min-w-0 flex-1 overflow-x-auto [scrollbar-width:none]"
    >
      {tabs.map((tab) => {
        const name = nameOf(tab.path);
        const dirty = isDirty(tab.document);
        const ambiguous = tabs.some((other) => other !== tab && nameOf(other.path) === name);
        return (
          <div
            key={tab.id}
            className={clsx(
              'group flex shrink-0 items-center border-r pr-1.5',
              tab === active
                ? 'bg-canvas shadow-[inset_0_1px_var(--color-accent)]'
                : 'text-muted hover:text-ink',
            )}
          >
            <button
              type="button"
              role="tab"
              data-tab={tab.id}
              aria-selected={tab === active}
              tabIndex={tab === active ? 0 : -1}
              title={tab.path}
              className="flex h-full items-center gap-1.5 pr-1 pl-3 -outline-offset-2"
              onKeyDown={onKeyDown}
              onClick={() => editor.open(tab.path, { preview: true, focus: true })}
              onDoubleClick={() => editor.open(tab.path, { focus: true })}
              onAuxClick={(event) => event.button === 1 && onClose(tab)}
            >
              <FileIcon name={name} />
              <span
                className={clsx(
                  'max-w-48 truncate pr-0.5',
                  tab.preview && 'italic',
                  tab.document?.deleted && 'line-through',
                  (tab.document?.theirs || (dirty && tab.saveError)) && 'text-warning',
                )}
              >
                {name}
              </span>
              {ambiguous && <span className="text-xs text-muted">{nameOf(parentOf(tab.path))}</span>}
              {dirty && <span className="sr-only">(unsaved)</span>}
            </button>
            <button
              type="button"
              tabIndex={-1}
              // A tab list may hold only tabs. Without a pointer, Delete closes one.
              aria-hidden
              title={`Close ${name}`}
              className="group/close grid size-5 place-items-center rounded text-muted hover:bg-hover hover:text-ink"
              onClick={() => onClose(tab)}
            >
              {dirty && <span className="size-2 rounded-full bg-ink group-hover/close:hidden" />}
              <X
                aria-hidden
                size={14}
                className={clsx(
                  dirty
                    ? 'hidden group-hover/close:block'
                    : tab !== active && 'opacity-0 group-hover:opacity-100 pointer-coarse:opacity-100',
                )}
              />
            </button>
          </div>
        );
      })}
    </div>
  );
}

/** The line under the tabs: where the file is, how it is stored, and what can be done with it. */
export function TabBar({ tab, children }: { tab: Tab; children: ReactNode }): ReactNode {
  const { editor, files, readOnly } = useWorkspace();
  const { document } = tab;
  return (
    <div className="flex h-7 shrink-0 items-center gap-3 pr-1.5 pl-3 text-xs text-muted">
      <span className="flex-1 truncate">{tab.path.replaceAll('/', ' › ')}</span>
      {children}
      {readOnly && <span>Read-only</span>}
      <span className="uppercase">{document?.encoding}</span>
      <div className="flex items-center gap-0.5">
        {!readOnly && (isDirty(document) || document?.deleted) && !document?.theirs && (
          <Button
            size="sm"
            variant="ghost"
            className="text-accent!"
            busy={tab.saving}
            onClick={() => editor.save(tab.id)}
          >
            Save
          </Button>
        )}
        {canFlip(tab) && (
          <Button
            size="sm"
            variant="ghost"
            icon={tab.rendered ? Code : Eye}
            onClick={() => editor.flip(tab.id)}
          >
            {tab.rendered ? 'Source' : 'Rendered'}
          </Button>
        )}
        <IconButton size="sm" label="Download" icon={Download} onClick={() => download(files, tab.path)} />
      </div>
    </div>
  );
}

type Handlers = { onClose: (tab: Tab) => void; onConflict: (tab: Tab) => void };

export function useTabCommands({ onClose, onConflict }: Handlers): void {
  const { editor, files } = useWorkspace();
  useCommands((): Command[] => {
    const state = editor.store.getState();
    const tab = activeTab(state);
    // Offered even with no file open, so that its keys never save the web page.
    const save: Command = {
      label: 'Save file',
      icon: Save,
      keys: 'Mod+S',
      onSelect: () => tab && (tab.document?.theirs ? onConflict(tab) : void editor.save(tab.id)),
    };
    if (!tab) return [save];
    const saveAll = (): void => state.tabs.forEach(({ id }) => void editor.save(id));
    const closeSaved = (): void => state.tabs.filter(({ document }) => !isDirty(document)).forEach(onClose);
    const flip = {
      label: tab.rendered ? 'Show the source' : 'Show it rendered',
      icon: Eye,
      onSelect: () => editor.flip(tab.id),
    };
    return [
      save,
      { label: 'Save all files', icon: SaveAll, onSelect: saveAll },
      ...(canFlip(tab) ? [flip] : []),
      { label: 'Download file', icon: Download, onSelect: () => download(files, tab.path) },
      { label: 'Copy path of file', icon: Copy, onSelect: () => void copyText(tab.path) },
      { label: 'Close file', icon: X, onSelect: () => onClose(tab) },
      { label: 'Close saved files', icon: X, onSelect: closeSaved },
    ];
  });
}
