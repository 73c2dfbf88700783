import { X } from 'lucide-react';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { createDisclosures, DisclosuresContext } from '@/components/content/contexts';
import { useWorkspace } from '@/components/platform/workspace/workspace';
import { IconButton } from '@/components/ui/button';

type Props = { name: string; title?: string; facts?: ReactNode; actions?: ReactNode; children: ReactNode };

/** A part of the team view, over the editor. */
export function TeamPage({ name, title = name, facts, actions, children }: Props): ReactNode {
  const { layout } = useWorkspace();
  const [disclosures] = useState(createDisclosures);
  const frame = useRef<HTMLElement>(null);
  useEffect(() => frame.current?.focus(), []);
  return (
    <section
      ref={frame}
      tabIndex={-1}
      aria-label={name}
      className="@container flex h-full flex-col outline-none"
    >
      <div className="flex h-9 shrink-0 items-center gap-2 border-b bg-panel pr-1.5 pl-4 whitespace-nowrap">
        <h2 className="truncate font-medium">{title}</h2>
        <div className="flex min-w-0 flex-1 items-center gap-3 text-xs text-muted tabular-nums">{facts}</div>
        {actions}
        <IconButton label="Back to the editor" icon={X} size="sm" onClick={() => layout.coverEditor()} />
      </div>
      <DisclosuresContext value={disclosures}>{children}</DisclosuresContext>
    </section>
  );
}
