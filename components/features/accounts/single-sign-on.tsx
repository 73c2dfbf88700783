import { useMutation, useQuery } from '@tanstack/react-query';
import { LogIn } from 'lucide-react';
import type { ReactNode } from 'react';
import { api } from '@/components/platform/api';
import { apiQuery } from '@/components/platform/queries';
import { Banner } from '@/components/ui/banner';
import { Button } from '@/components/ui/button';
import { OIDC_FAILURES, oidcFailure } from '@/lib/protocol/oidc';
import { returnUrl } from './return-url';

/** What the identity provider is called, if there is one. */
export function useProviderName(): string | undefined {
  return useQuery(apiQuery('/sign-in')).data?.oidc?.name;
}

/** Shows nothing unless an admin has set a provider. */
export function SingleSignOn(): ReactNode {
  const name = useProviderName();
  const start = useMutation({
    mutationFn: () => api.post('/oidc/start', { body: { next: returnUrl(location.href) } }),
    onSuccess: ({ url }) => location.assign(url),
  });
  if (!name) return null;

  const failure = oidcFailure.safeParse(new URLSearchParams(location.search).get('error')).data;
  const problem = start.isIdle ? failure && OIDC_FAILURES[failure] : start.error?.message;
  return (
    <div className="mb-3 flex flex-col gap-3">
      {problem && <Banner tone="danger">{problem}</Banner>}
      <Button icon={LogIn} busy={start.isPending} onClick={() => start.mutate()}>
        <span className="truncate">Continue with {name}</span>
      </Button>
      <p className="flex items-center gap-2 text-xs text-muted before:h-px before:flex-1 before:bg-line after:h-px after:flex-1 after:bg-line">
        or
      </p>
    </div>
  );
}
