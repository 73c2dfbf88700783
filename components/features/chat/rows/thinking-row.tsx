import { clsx } from 'clsx';
import { Brain } from 'lucide-react';
import type { ReactNode } from 'react';
import { useDisclosure } from '@/components/content/contexts';
import { Markdown } from '@/components/content/markdown';
import type { ThinkingItem } from '@/lib/transcript/items';
import { RowHeader } from './row-header';

export function ThinkingRow({ item: { key, text, streaming } }: { item: ThinkingItem }): ReactNode {
  const [open, toggle] = useDisclosure(key, false);
  const label = streaming ? 'Thinking' : 'Thought';
  const line = text
    .trim()
    .split('\n')
    .at(streaming ? -1 : 0);
  return (
    <div>
      <RowHeader
        label={label}
        icon={<Brain aria-hidden size={14} className={clsx('shrink-0', streaming && 'animate-pulse')} />}
        open={open}
        onToggle={toggle}
      >
        {label}
        {!open && <span className="truncate pr-0.5 italic">{line?.slice(0, 300).replace(/[*`]/g, '')}</span>}
      </RowHeader>
      {open && (
        <div className="mb-2 ml-1.5 border-l pl-3.75 text-muted">
          <Markdown text={text} streaming={streaming} />
        </div>
      )}
    </div>
  );
}
