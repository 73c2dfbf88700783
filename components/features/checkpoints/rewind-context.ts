import { createContext } from 'react';
import type { RewindScope } from '@/lib/protocol/checkpoints';

export type RewindTarget = {
  checkpointId: string;
  /** The scope of the rewind that this undoes. */
  undoing?: RewindScope;
};

/** Opens the dialog. It is kept outside the rows, which are unmounted when they scroll out of sight. */
export const OfferRewindContext = createContext<((target: RewindTarget) => void) | undefined>(undefined);
