import { clsx } from 'clsx';
import type { ReactNode } from 'react';
import type { RuleList } from '@/lib/protocol/permissions';

export const LIST_NAMES = { allow: 'Allow', ask: 'Ask', deny: 'Deny', none: 'No rule' };

const TONES = {
  allow: 'bg-success-soft text-success',
  ask: 'bg-warning-soft text-warning',
  deny: 'bg-danger-soft text-danger',
  none: 'bg-hover text-muted',
};

export function ListBadge({ list }: { list: RuleList | 'none' }): ReactNode {
  return (
    <span
      className={clsx('w-14 shrink-0 self-start rounded py-0.5 text-center text-xs font-medium', TONES[list])}
    >
      {LIST_NAMES[list]}
    </span>
  );
}
