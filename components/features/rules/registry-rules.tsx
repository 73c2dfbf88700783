import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button } from '@/components/ui/button';
import { ECOSYSTEMS, registryRules } from '@/lib/rules/ecosystems';
import type { Row } from './draft';

/** A button for each ecosystem whose registries are not all among these allow rules. */
export function RegistryRules({ rows, onRows }: { rows: Row[]; onRows: (rows: Row[]) => void }): ReactNode {
  const offers = ECOSYSTEMS.map((ecosystem) => ({
    name: ecosystem.name,
    missing: registryRules(ecosystem).filter((rule) => !rows.some(({ text }) => text.trim() === rule)),
  })).filter(({ missing }) => missing.length > 0);
  if (offers.length === 0) return null;
  return (
    <div className="flex flex-wrap items-center gap-1.5 px-3 py-2">
      <span className="mr-1 text-xs text-muted">Allow registries</span>
      {offers.map(({ name, missing }) => (
        <Button
          key={name}
          size="sm"
          icon={Plus}
          aria-label={`Allow ${name} registries`}
          onClick={() => onRows([...rows, ...missing.map((text) => ({ text }))])}
        >
          {name}
        </Button>
      ))}
    </div>
  );
}
