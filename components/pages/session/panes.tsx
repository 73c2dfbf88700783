import { FileCode2, FolderTree, MessageSquare } from 'lucide-react';
import { Tabs } from 'radix-ui';
import { Fragment, type ReactNode, type RefCallback, useState } from 'react';
import { createPortal } from 'react-dom';
import { Group, Panel, Separator, useDefaultLayout } from 'react-resizable-panels';
import type { PaneName } from '@/components/platform/workspace/layout';
import { useIsWide } from '@/components/ui/use-media';

const PANES = [
  { name: 'files', label: 'Files', icon: FolderTree },
  { name: 'editor', label: 'Editor', icon: FileCode2 },
  { name: 'chat', label: 'Chat', icon: MessageSquare },
] as const;

type Props = { panes: Record<PaneName, ReactNode>; front: PaneName; onFront: (pane: PaneName) => void };

/**
 * Side by side where there is room, and otherwise as tabs with one in front. The panes move between the two and are
 * not mounted anew, so a dialog or a half-written answer outlasts the turn of a phone.
 */
export function Panes({ panes, ...rest }: Props): ReactNode {
  const [homes] = useState(() => ({
    files: createMovable(),
    editor: createMovable(),
    chat: createMovable(),
  }));
  const slot = (name: PaneName): ReactNode => <div ref={homes[name].place} className="contents" />;
  const slots = { files: slot('files'), editor: slot('editor'), chat: slot('chat') };
  const Arrangement = useIsWide() ? Columns : Stack;
  return (
    <>
      <Arrangement panes={slots} {...rest} />
      {PANES.map(({ name }) => (
        <Fragment key={name}>{createPortal(panes[name], homes[name].element)}</Fragment>
      ))}
    </>
  );
}

export function Divider({ label }: { label: string }): ReactNode {
  return (
    <Separator
      aria-label={label}
      className="min-h-px min-w-px bg-line outline-none transition-colors focus-visible:bg-accent data-[separator=active]:bg-accent data-[separator=hover]:bg-accent"
    />
  );
}

function Columns({ panes }: Props): ReactNode {
  const { defaultLayout, onLayoutChanged } = useDefaultLayout({
    id: 'berth-panes',
    onlySaveAfterUserInteractions: true,
  });
  return (
    <Group defaultLayout={defaultLayout} onLayoutChanged={onLayoutChanged}>
      <Panel id="files" defaultSize="20%" minSize={220} collapsible>
        {panes.files}
      </Panel>
      <Divider label="Resize the files" />
      <Panel id="editor" minSize={280}>
        {panes.editor}
      </Panel>
      <Divider label="Resize the chat" />
      <Panel id="chat" defaultSize="35%" minSize={320}>
        {panes.chat}
      </Panel>
    </Group>
  );
}

function Stack({ panes, front, onFront }: Props): ReactNode {
  return (
    <Tabs.Root
      value={front}
      onValueChange={(value) => onFront(PANES.find(({ name }) => name === value)?.name ?? front)}
      className="flex h-full flex-col"
    >
      <Tabs.List aria-label="Panes" className="flex h-10 shrink-0 border-b bg-panel">
        {PANES.map(({ name, label, icon: Icon }) => (
          <Tabs.Trigger
            key={name}
            value={name}
            className="-mb-px flex flex-1 items-center justify-center gap-1.5 border-b-2 border-transparent font-medium text-muted -outline-offset-2 aria-selected:border-accent aria-selected:text-ink"
          >
            <Icon aria-hidden size={14} />
            {label}
          </Tabs.Trigger>
        ))}
      </Tabs.List>
      <div className="relative min-h-0 flex-1">
        {/* Panes at the back keep their size, and so their scroll position. */}
        {PANES.map(({ name }) => (
          <Tabs.Content
            key={name}
            value={name}
            forceMount
            tabIndex={-1}
            inert={name !== front}
            className={`absolute inset-0 outline-none ${name === front ? '' : 'invisible opacity-0'}`}
          >
            {panes[name]}
          </Tabs.Content>
        ))}
      </div>
    </Tabs.Root>
  );
}

type Movable = { element: HTMLElement; place: RefCallback<HTMLElement> };

/** An element to render into with a portal. It moves to whatever has `place` as its ref, and React keeps its state. */
function createMovable(): Movable {
  const element = document.createElement('div');
  element.className = 'contents';
  // A browser forgets these when an element leaves the page.
  let scrolled: { part: Element; top: number; left: number }[] = [];
  let focused: Element | null = null;

  const place = (parent: HTMLElement | null): (() => void) => {
    parent?.append(element);
    for (const { part, top, left } of scrolled) part.scrollTo({ top, left, behavior: 'instant' });
    if (focused instanceof HTMLElement && element.contains(focused)) focused.focus({ preventScroll: true });
    return () => {
      focused = document.activeElement;
      scrolled = [...element.querySelectorAll('*')]
        .map((part) => ({ part, top: part.scrollTop, left: part.scrollLeft }))
        .filter(({ top, left }) => top !== 0 || left !== 0);
    };
  };
  return { element, place };
}
