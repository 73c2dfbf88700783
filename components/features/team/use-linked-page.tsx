import { lazy, type ReactNode, Suspense, useEffect, useMemo } from 'react';
import { useStore } from 'zustand';
import { useLinkedTeammate } from '@/components/features/chat';
import type { Layout } from '@/components/platform/workspace/layout';
import { Loading } from '@/components/ui/spinner';

const TeammatePage = lazy(async () => ({
  default: (await import('./teammate-page')).TeammatePage,
}));

/** Opens the conversation of the teammate that the address points into, and gives it for as long as it is open. */
export function useLinkedPage(layout: Layout): ReactNode {
  const teammate = useLinkedTeammate();
  const page = useMemo(
    () =>
      teammate && (
        <Suspense key={teammate.id} fallback={<Loading label="Opening…" />}>
          <TeammatePage id={teammate.id} name={teammate.name} />
        </Suspense>
      ),
    [teammate],
  );
  useEffect(() => {
    if (page) layout.coverEditor(page);
  }, [layout, page]);
  return useStore(layout.store, ({ cover }) => cover === page) ? page : undefined;
}
