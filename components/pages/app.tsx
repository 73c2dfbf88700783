import { QueryClient, QueryClientProvider } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { hasStatus } from '@/components/platform/api';
import { Fallible } from '@/components/ui/fallible';
import { Toaster } from '@/components/ui/toast';
import { TooltipProvider } from '@/components/ui/tooltip';
import { Routes } from './routes';

const queries = new QueryClient({
  defaultOptions: {
    // A refusal is final; only a server that is away is worth asking again. It may be on this very machine,
    // so the browser's idea of being offline says nothing.
    queries: {
      networkMode: 'always',
      retry: (failures, error) => failures < 2 && hasStatus(error, 0, 502, 504),
    },
    mutations: { networkMode: 'always' },
  },
});

export function App(): ReactNode {
  return (
    <QueryClientProvider client={queries}>
      <TooltipProvider delayDuration={400}>
        <Fallible what="page">
          <Routes />
        </Fallible>
        <Toaster />
      </TooltipProvider>
    </QueryClientProvider>
  );
}
