import type { Feature } from '@/components/platform/feature';
import { ForkRow, RewindRow } from './rewind-rows';
import { RewindButton, Rewinding } from './rewinding';

export { CheckpointChoices } from './rewind-rows';

export const checkpointsFeature = {
  rows: { rewind: RewindRow, fork: ForkRow },
  slots: { messageActions: [RewindButton] },
  AroundRows: Rewinding,
} satisfies Feature;
