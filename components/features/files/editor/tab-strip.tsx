import { clsx } from 'clsx';
import { X } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, useEffect, useRef } from 'react';
import { isDirty } from '@/components/platform/workspace/document';
import type { OpenFiles } from '@/components/platform/workspace/open-files';
import type { Tab } from '@/components/platform/workspace/tab';
import { nameOf, parentOf } from '@/components/platform/workspace/workspace-paths';
import { FileIcon } from '@/components/ui/file-icon';

type Props = { editor: OpenFiles; tabs: Tab[]; active: Tab; onClose: (tab: Tab) => void };

export function TabStrip({ editor, tabs, active, onClose }: Props): ReactNode {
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
