import { AppWindow } from 'lucide-react';
import type { ReactNode } from 'react';
import { Tooltip } from '@/components/ui/tooltip';
import { useOpenPorts, usePreviewPlace } from './preview-place';

const MAX_OFFERED = 3;

/** For the status bar: the ports that have opened in the sandbox. The preview lists all of them. */
export function PortOffers(): ReactNode {
  const ports = useOpenPorts() ?? [];
  const [, show] = usePreviewPlace();
  return (
    <div aria-live="polite" className="flex h-full shrink-0 empty:absolute">
      {ports.slice(0, MAX_OFFERED).map(({ port, program }) => (
        <Tooltip key={port} content={`${program || 'A program'} is listening on port ${port}`}>
          <button
            type="button"
            aria-label={`Preview ${port}`}
            className="flex animate-appear items-center gap-1.5 px-2 font-medium text-accent -outline-offset-2 hover:bg-hover max-md:not-first:hidden"
            onClick={() => show(port)}
          >
            <AppWindow aria-hidden size={13} />
            <span>
              <span className="max-md:hidden">Preview </span>
              {port}
            </span>
          </button>
        </Tooltip>
      ))}
    </div>
  );
}
