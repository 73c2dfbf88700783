import type { ReactNode } from 'react';
import { Field, Input } from '@/components/ui/field';
import { type Limits, MIN_CPUS, MIN_MEMORY_MB } from '@/lib/protocol/setup';

export type TypedLimits = Record<keyof Limits, string>;

const FIELDS = [
  { limit: 'memoryMb', label: 'Memory (MiB)', min: MIN_MEMORY_MB, step: 1 },
  { limit: 'cpus', label: 'CPUs', min: MIN_CPUS, step: 'any' },
] as const;

type Props = {
  bind: (limit: keyof Limits) => { value: string; onValue: (value: string) => void };
  /** What an empty field stands for. Without it, both are required. */
  usual?: Limits;
  hint: (limit: keyof Limits) => string;
};

export function LimitFields({ bind, usual, hint }: Props): ReactNode {
  return (
    <div className="grid grid-cols-2 gap-3">
      {FIELDS.map(({ limit, label, ...range }) => (
        <Field key={limit} label={label} hint={hint(limit)}>
          <Input
            type="number"
            {...range}
            required={!usual}
            placeholder={usual && String(usual[limit])}
            {...bind(limit)}
          />
        </Field>
      ))}
    </div>
  );
}
