import { clsx } from 'clsx';
import { Globe, Shield } from 'lucide-react';
import type { ReactNode } from 'react';
import { addressOf } from './wording';
import { stanceLabel } from '@/components/platform/modes';
import { ExactText } from '@/components/ui/exact-text';
import type { NetworkItem, StanceItem } from '@/lib/transcript/items';
import { DecisionText } from '@/components/features/chat/rows/decision-text';
import { Remark } from '@/components/features/chat/rows/turn-rows';

export function StanceRow({ item }: { item: StanceItem }): ReactNode {
  return (
    <Remark icon={Shield}>
      <p>
        Mode changed to <span className="text-ink">{stanceLabel(item.stance)}</span>
        {item.person && ` by ${item.person.name}`}
      </p>
    </Remark>
  );
}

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
