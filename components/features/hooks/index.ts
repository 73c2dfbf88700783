import type { Feature } from '@/components/platform/feature';
import { HookRow } from './hook-row';

export const hooksFeature = {
  rows: { hook: HookRow },
} satisfies Feature;
