import { TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { BackendStatus } from '@/lib/protocol/sandbox';

export function backendLabel({ name }: BackendStatus): string {
  return { docker: 'Docker', kubernetes: 'Kubernetes' }[name] ?? name;
}

export function SandboxLacks({ backend }: { backend: BackendStatus }): ReactNode {
  return (
    <ul className="flex flex-col gap-1">
      {backend.lacks.map((lack) => (
        <li key={lack} className="flex gap-2">
          <TriangleAlert aria-hidden size={14} className="mt-0.75 shrink-0 text-warning" />
          <span className="first-letter:uppercase">{lack}</span>
        </li>
      ))}
    </ul>
  );
}
