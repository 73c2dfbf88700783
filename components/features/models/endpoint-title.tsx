import type { ReactNode } from 'react';
import type { EndpointSummary } from '@/lib/protocol/models';

const mark = 'ml-2 rounded px-1.5 py-0.5 text-xs font-normal whitespace-nowrap';

export function EndpointTitle({
  endpoint,
  isDefault,
  children,
}: {
  endpoint: EndpointSummary;
  isDefault: boolean;
  /** In place of its models' names. */
  children?: ReactNode;
}): ReactNode {
  return (
    <span className="block min-w-0 wrap-anywhere">
      <span className="block font-medium">
        {endpoint.name}
        {isDefault && <span className={`${mark} bg-accent-soft text-accent`}>Default</span>}
        {!endpoint.ready && <span className={`${mark} bg-warning-soft text-warning`}>Needs a key</span>}
      </span>
      <span className="block text-xs text-muted">
        {children ?? [...new Set([endpoint.model, endpoint.smallModel])].join(' · ')}
      </span>
    </span>
  );
}
