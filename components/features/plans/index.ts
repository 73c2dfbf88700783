import type { Feature } from '@/components/platform/feature';
import { ModeSwitcher } from './mode-switcher';
import { PLAN_TOOLS, StanceRow } from './plan-rows';

export { ModesTab } from './plan-settings';
export { PlanReview, titleOfPlan } from './plan-review';
export { PlanSettings } from './plan-settings';
export { usePlan } from './use-plan';

export const plansFeature = {
  rows: { stance: StanceRow },
  tools: PLAN_TOOLS,
  slots: { inComposer: [ModeSwitcher] },
} satisfies Feature;
