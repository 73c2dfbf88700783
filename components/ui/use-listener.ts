import { useEffect, useEffectEvent } from 'react';

/** Hears the document's events of one type while the caller is mounted. */
export function useListener<Type extends keyof DocumentEventMap>(
  type: Type,
  listener: (event: DocumentEventMap[Type]) => void,
  capture = false,
): void {
  const hear = useEffectEvent(listener);
  useEffect(() => {
    const listening = new AbortController();
    document.addEventListener(type, (event) => hear(event), { capture, signal: listening.signal });
    return () => listening.abort();
  }, [type, capture]);
}
