import { useEffect, useEffectEvent } from 'react';
import { newPreview, WATCHER_PATH } from '@/lib/protocol/previews';

const ASK_EVERY_MS = 200;

/** Reports the path of the frame that was opened at this address, as the person moves about in the app. */
export function useFramePath(url: string | undefined, listener: (path: string) => void): void {
  const report = useEffectEvent(listener);
  useEffect(() => {
    if (url === undefined) return;
    const { origin } = new URL(url);
    const watcher = document.createElement('iframe');
    watcher.sandbox.add('allow-scripts', 'allow-same-origin');
    watcher.src = origin + WATCHER_PATH;
    // In a shadow root it is not among the page's frames, which it searches for the app's.
    const host = document.body.appendChild(document.createElement('div'));
    host.hidden = true;
    host.attachShadow({ mode: 'closed' }).append(watcher);

    const onMessage = ({ source, data }: MessageEvent): void => {
      // The app can script the watcher, so this is the app's word.
      const path =
        source === watcher.contentWindow ? newPreview.shape.path.unwrap().safeParse(data).data : undefined;
      if (path !== undefined && !path.startsWith('/.berth/')) report(path);
    };
    const ask = (): void => watcher.contentWindow?.postMessage('path', '*');
    // A hidden frame's own timers are slowed down. The keyboard's return from the app is asked about at once.
    const timer = setInterval(ask, ASK_EVERY_MS);
    const listening = new AbortController();
    addEventListener('message', onMessage, { signal: listening.signal });
    addEventListener('focus', ask, { signal: listening.signal });
    return () => {
      clearInterval(timer);
      listening.abort();
      host.remove();
    };
  }, [url]);
}
