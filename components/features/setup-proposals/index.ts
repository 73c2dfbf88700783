import type { Feature } from '@/components/platform/feature';
import { PROPOSE_SETUP } from './proposal-card';

export { SetupInvitation } from './setup-invitation';

export const setupProposalsFeature = {
  tools: { ProposeSetup: PROPOSE_SETUP },
} satisfies Feature;
