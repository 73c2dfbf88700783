import { clsx } from 'clsx';
import { ChevronUp, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { useDisclosure } from './contexts';

type Props = {
  title: string;
  icon: LucideIcon;
  count: string;
  /** Shown in place of the content while it is folded. */
  gist?: string;
  openAtFirst: boolean;
  children: ReactNode;
};

/** A panel above the composer that folds to one line. */
export function FoldPanel({ title, icon: Icon, count, gist, openAtFirst, children }: Props): ReactNode {
  const [open, toggle] = useDisclosure(title, openAtFirst);
  return (
    <section aria-label={title} className="rounded-lg border bg-panel">
      <button
        type="button"
        aria-expanded={open}
        className="flex h-7.5 w-full items-center gap-2 rounded-lg px-3 whitespace-nowrap text-muted -outline-offset-2 hover:text-ink"
        onClick={toggle}
      >
        <Icon aria-hidden size={14} className="shrink-0" />
        <span className="font-medium text-ink">{title}</span>
        <span className="text-xs">{count}</span>
        {!open && gist && <span className="truncate">{gist}</span>}
        <ChevronUp aria-hidden size={14} className={clsx('ml-auto shrink-0', open && 'rotate-180')} />
      </button>
      {open && children}
    </section>
  );
}
