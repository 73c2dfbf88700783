import type { Feature } from '@/components/platform/feature';
import { ModeSwitcher } from './mode-switcher';
import { PlanStep } from './plan-paths';
import { PLAN_TOOLS, StanceRow } from './plan-rows';

export { PathsUnderReview } from './plan-paths';
export { ModesTab } from './plan-settings';
export { PlanReview, titleOfPlan } from './plan-review';
export { PlanSettings } from './plan-settings';
export { usePlan } from './use-plan';

export const plansFeature = {
  rows: { stance: StanceRow },
  tools: PLAN_TOOLS,
  slots: { inComposer: [ModeSwitcher], publishSteps: [PlanStep] },
} satisfies Feature;
