import type { Feature } from '@/components/platform/feature';
import { RaiseCapAfterFailure } from './raise-cap';

export { describeMeter, fullestOf, isNear, shareOf } from './meters';
export { RaiseCap } from './raise-cap';
export { OwnSpending, SpendingTab } from './spending-tab';

export const spendingFeature = {
  slots: { failureActions: [RaiseCapAfterFailure] },
} satisfies Feature;
