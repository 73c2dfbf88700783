import { useEffect, useEffectEvent } from 'react';
import { useStore } from 'zustand';
import { useWorkspace } from './workspace';

/** Runs each time that a person calls up this view, even if it was showing. It is the moment to take the focus. */
export function useCalled(viewId: string, listener: () => void): void {
  const call = useStore(useWorkspace().layout.store, ({ called }) => called);
  const onCall = useEffectEvent(listener);
  useEffect(() => {
    if (call?.id === viewId) onCall();
  }, [call, viewId]);
}
