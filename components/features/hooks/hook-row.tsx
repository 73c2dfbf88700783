import { clsx } from 'clsx';
import { Webhook } from 'lucide-react';
import type { ReactNode } from 'react';
import { useDisclosure } from '@/components/content/contexts';
import { terminalText } from '@/components/content/terminal-text';
import { RowHeader } from '@/components/features/chat';
import { ExactText } from '@/components/ui/exact-text';
import { formatDuration } from '@/components/ui/format';
import type { HookItem } from '@/lib/transcript/items';

export function HookRow({ item: { key, run, deeds } }: { item: HookItem }): ReactNode {
  const [open, toggle] = useDisclosure(key, false);
  const { event, hook, failure, stderr, decision, reason, message, context, durationMs } = run;
  const objects = decision === 'block' && event !== 'PreToolUse' && event !== 'PreCompact';
  const label = `Hook ${deeds.join(' and ')}`.trim();
  const said = [message, objects && reason, stderr].filter(Boolean).join('\n');
  const troubled = failure !== undefined || objects;
  return (
    <section aria-label={`${event} hook`}>
      <RowHeader
        label={label}
        icon={<Webhook aria-hidden size={14} className={clsx('shrink-0', troubled && 'text-warning')} />}
        open={open}
        onToggle={toggle}
      >
        <span className={clsx('max-w-4/5 shrink-0 truncate', troubled && 'text-warning')}>{label}</span>
        <code className="truncate text-xs">
          <ExactText text={hook} />
        </code>
      </RowHeader>
      {(open || said) && (
        <div className="mb-1.5 ml-1.5 flex flex-col gap-1 border-l pl-3.75 text-xs whitespace-pre-wrap text-muted wrap-anywhere">
          {said && <p className={clsx('text-ink', !open && 'line-clamp-3')}>{terminalText(said)}</p>}
          {open && context && <p className="text-ink">{terminalText(context)}</p>}
          {open && (
            <p>
              {event} · {durationMs < 1000 ? `${durationMs} ms` : formatDuration(durationMs)} ·{' '}
              <code>
                <ExactText text={hook} />
              </code>
            </p>
          )}
        </div>
      )}
    </section>
  );
}
