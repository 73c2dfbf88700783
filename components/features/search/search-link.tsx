import { TextSearch } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from '@/components/platform/link';
import { Tooltip } from '@/components/ui/tooltip';

const LABEL = 'Search transcripts';

export function SearchLink({ className = '' }: { className?: string }): ReactNode {
  return (
    <Tooltip content={LABEL}>
      <span className={`shrink-0 ${className}`}>
        <Link
          href="/search"
          aria-label={LABEL}
          className="block rounded-md p-2 text-muted hover:bg-hover hover:text-ink"
        >
          <TextSearch aria-hidden size={16} />
        </Link>
      </span>
    </Tooltip>
  );
}
