import type { ReactNode } from 'react';
import { useInstallation } from '@/components/platform/installation';
import { Banner } from '@/components/ui/banner';
import { keyboardScrollable } from '@/components/ui/keyboard-scrollable';

/** Says why no session can run yet. */
export function SandboxBanner(): ReactNode {
  const sandbox = useInstallation()?.sandbox;
  if (!sandbox || sandbox.phase === 'ready') return null;
  if (sandbox.phase === 'failed') {
    return (
      <Banner flush tone="danger">
        <p className="font-medium">The sandbox could not be prepared, so sessions cannot run.</p>
        <p ref={keyboardScrollable} className="max-h-32 overflow-y-auto">
          {sandbox.detail}
        </p>
      </Banner>
    );
  }
  return (
    <Banner flush busy>
      <p>
        <span className="font-medium">Preparing the sandbox.</span> The first start takes a few minutes;
        sessions wait for it.
      </p>
      <p aria-live="off" className="h-4 truncate font-mono text-xs whitespace-nowrap text-muted">
        {sandbox.detail}
      </p>
    </Banner>
  );
}
