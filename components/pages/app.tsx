import { QueryClientProvider } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { queries } from '@/components/platform/queries';
import { Fallible } from '@/components/ui/fallible';
import { Toaster } from '@/components/ui/toast';
import { TooltipProvider } from '@/components/ui/tooltip';
import { Routes } from './routes';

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
