import { SquareTerminal } from 'lucide-react';
import { lazy } from 'react';
import type { View } from '@/components/platform/workspace/views';

export const TERMINAL_VIEW: View = {
  id: 'terminal',
  label: 'Terminal',
  icon: SquareTerminal,
  place: 'below',
  keys: 'Mod+J',
  forDrivers: true,
  Component: lazy(() => import('./terminal-view')),
};
