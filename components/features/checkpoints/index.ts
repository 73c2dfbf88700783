import type { Feature } from '@/components/platform/feature';
import { ForkRow, RewindButton, Rewinding, RewindRow } from './rewind-rows';

export { CheckpointChoices } from './rewind-rows';

export const checkpointsFeature = {
  rows: { rewind: RewindRow, fork: ForkRow },
  slots: { messageActions: [RewindButton] },
  AroundRows: Rewinding,
} satisfies Feature;
