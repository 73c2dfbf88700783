import { useEffect, useEffectEvent } from 'react';
import { z } from 'zod';
import { newPreview, type PointedElement, pointedElement, WATCHER_PATH } from '@/lib/protocol/previews';

const ASK_EVERY_MS = 200;

const choice = z.object({ element: pointedElement.optional() });

interface Watching {
  onPath: (path: string) => void;
  /** Set while the person is pointing, and only then is the app heard. It gets nothing if they gave up. */
  onPointed?: (element: PointedElement | undefined) => void;
}

/** Follows the frame that was opened at this address, as the person moves about in the app. */
export function useWatcher(url: string | undefined, { onPath, onPointed }: Watching): void {
  const hear = useEffectEvent((data: unknown) => {
    const path = newPreview.shape.path.unwrap().safeParse(data).data;
    if (path !== undefined && !path.startsWith('/.berth/')) onPath(path);
    const chosen = onPointed && choice.safeParse(data).data;
    if (chosen) onPointed(chosen.element);
  });
  const question = useEffectEvent(() => (onPointed ? 'point' : 'path'));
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
      if (source === watcher.contentWindow) hear(data);
    };
    const ask = (): void => watcher.contentWindow?.postMessage(question(), '*');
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
