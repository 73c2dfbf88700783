const FIRST_DELAY_MS = 250;
const LONGEST_DELAY_MS = 8000;

/** Waits before another attempt. It ends early when aborted, or when the network or the person comes back. */
export function backOff(failures: number, signal: AbortSignal): Promise<void> {
  const delay = Math.min(LONGEST_DELAY_MS, FIRST_DELAY_MS * 2 ** failures);
  return new Promise((resolve) => {
    if (signal.aborted) return resolve();
    const waiting = new AbortController();
    const end = (): void => {
      clearTimeout(timer);
      waiting.abort();
      resolve();
    };
    // The jitter keeps a team's tabs from all returning to a restarted server at once.
    const timer = setTimeout(end, delay * (0.5 + Math.random() / 2));
    signal.addEventListener('abort', end, { signal: waiting.signal });
    window.addEventListener('online', end, { signal: waiting.signal });
    window.addEventListener('focus', end, { signal: waiting.signal });
  });
}
