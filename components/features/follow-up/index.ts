import type { Feature } from '@/components/platform/feature';
import { FollowUpStatus, NeedsPerson } from './follow-up';

export { OwnFollowUp } from './follow-up';

export const followUpFeature = {
  slots: { statusBar: [FollowUpStatus], aboveComposer: [NeedsPerson] },
} satisfies Feature;
