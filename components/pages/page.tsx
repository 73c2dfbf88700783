import { SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import { hasStatus } from '@/components/platform/api';
import { useInstallation } from '@/components/platform/installation';
import { navigate } from '@/components/platform/link';
import { Banner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { EmptyState, ErrorState } from '@/components/ui/empty-state';
import { keyboardScrollable } from '@/components/ui/keyboard-scrollable';
import { Loading } from '@/components/ui/spinner';
import { Crumb, PageTitle, TopBar } from './top-bar';

/** The frame of every page but a session's: the top bar over one column. */
export function Page({ title, children }: { title?: string; children: ReactNode }): ReactNode {
  const crumb = title && (
    <Crumb>
      <span className="truncate">{title}</span>
    </Crumb>
  );
  return (
    <div className="flex h-dvh flex-col">
      <PageTitle title={title} />
      <TopBar crumbs={crumb} />
      <SandboxBanner />
      <main className="flex-1 overflow-y-auto">
        <div className="mx-auto flex max-w-4xl flex-col gap-8 px-4 py-6 md:py-10">{children}</div>
      </main>
    </div>
  );
}

export function MissingPage({ what }: { what: string }): ReactNode {
  return (
    <Page title="Not found">
      <EmptyState
        icon={SearchX}
        title={`This ${what} is not here`}
        action={<Button onClick={() => navigate('/')}>Go to projects</Button>}
      >
        It may have been deleted, or your account may not have access to it.
      </EmptyState>
    </Page>
  );
}

type PendingProps = { what: string; query?: { error: Error | null; refetch: () => unknown } };

/** Stands in for a page whose subject is on its way, missing or out of reach. */
export function PendingPage({ what, query }: PendingProps): ReactNode {
  if (hasStatus(query?.error, 404)) return <MissingPage what={what} />;
  return (
    <Page>
      {query?.error ? (
        <ErrorState title={`The ${what} could not be loaded`} error={query.error} onRetry={query.refetch} />
      ) : (
        <Loading label={`Opening the ${what}…`} />
      )}
    </Page>
  );
}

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
