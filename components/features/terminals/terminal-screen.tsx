import '@xterm/xterm/css/xterm.css';
import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from 'react';
import { Banner } from '@/components/ui/banner';
import { TerminalClient, type TerminalEvents } from './terminal-client';

/** xterm asks only half its minimum contrast of dim text. On the plain background, that text takes the page's grey. */
const READABLE_DIM = '[&_.xterm-dim:not([class*=xterm-bg-],[style*=background])]:text-muted!';

type Props = Omit<TerminalEvents, 'onConnection'> & {
  /** Under `/api/v1`. */
  path: string;
  /** Each new value above 0 takes the keyboard. */
  focusRequest: number;
};

export function TerminalScreen({ path, focusRequest, ...events }: Props): ReactNode {
  const element = useRef<HTMLDivElement>(null);
  const client = useRef<TerminalClient>(null);
  const [live, setLive] = useState(true);
  const latest = useEffectEvent(() => events);

  useEffect(() => {
    if (!element.current) return;
    const started = new TerminalClient(element.current, path, {
      onConnection: setLive,
      onState: (state) => latest().onState(state),
      onEnded: (cause) => latest().onEnded(cause),
      onLink: (url) => latest().onLink(url),
      onLeave: () => latest().onLeave(),
    });
    client.current = started;
    return () => started.dispose();
  }, [path]);
  useEffect(() => {
    if (focusRequest > 0) client.current?.focus();
  }, [focusRequest]);

  return (
    <div className="relative h-full bg-canvas py-1.5 pl-3">
      <div
        ref={element}
        className={`isolate h-full overflow-hidden [&_.xterm-viewport]:bg-canvas! ${READABLE_DIM}`}
      />
      {!live && (
        <Banner tone="warning" busy flush className="absolute inset-x-0 top-0">
          Reconnecting… The shell goes on, and what you type now reaches it afterwards.
        </Banner>
      )}
    </div>
  );
}
