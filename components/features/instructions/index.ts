import type { Feature } from '@/components/platform/feature';
import { KnowledgeStatus } from './knowledge-status';

export { OrganisationInstructions, OwnInstructions } from './written-instructions';

export const instructionsFeature = {
  slots: { statusBar: [KnowledgeStatus] },
} satisfies Feature;
