import { clsx } from 'clsx';
import { Globe } from 'lucide-react';
import type { ReactNode } from 'react';
import { DecisionText, Remark } from '@/components/features/chat';
import { ExactText } from '@/components/ui/exact-text';
import type { NetworkItem } from '@/lib/transcript/items';
import { addressOf } from './wording';

export function NetworkRow({ item }: { item: NetworkItem }): ReactNode {
  return (
    <section aria-label="Connection">
      <Remark icon={Globe}>
        <code className="text-xs text-ink">
          <ExactText text={addressOf(item)} />
        </code>
        <p className={clsx('text-xs', item.decision.outcome === 'deny' && 'text-danger')}>
          <DecisionText decision={item.decision} />
        </p>
      </Remark>
    </section>
  );
}
