import type { Feature } from '@/components/platform/feature';
import { RaiseCapAfterFailure } from './caps';

export { describeMeter, fullestOf, isNear, shareOf } from './meters';
export { RaiseCap } from './caps';
export { OwnSpending, SpendingTab } from './spending-tab';

export const spendingFeature = {
  slots: { failureActions: [RaiseCapAfterFailure] },
} satisfies Feature;
