import { ShieldCheck } from 'lucide-react';
import { lazy } from 'react';
import type { Feature } from '@/components/platform/feature';
import { PROOF_VIEW, ProofStatus } from './proof-status';

export const proofsFeature = {
  views: [
    { ...PROOF_VIEW, label: 'Proof', icon: ShieldCheck, Component: lazy(() => import('./proof-view')) },
  ],
  slots: { statusBar: [ProofStatus] },
} satisfies Feature;
