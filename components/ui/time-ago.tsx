import type { ReactNode } from 'react';
import { useNow } from './use-now';

const MINUTE = 60_000;
const relative = new Intl.RelativeTimeFormat('en', { style: 'narrow' });

function describe(date: Date, now: number): string {
  const minutes = Math.floor((now - date.getTime()) / MINUTE);
  if (minutes < 1) return 'just now';
  if (minutes < 60) return relative.format(-minutes, 'minute');
  if (minutes < 24 * 60) return relative.format(-Math.floor(minutes / 60), 'hour');
  if (minutes < 14 * 24 * 60) return relative.format(-Math.floor(minutes / 60 / 24), 'day');
  return date.toLocaleDateString(undefined, { dateStyle: 'medium' });
}

export function TimeAgo({ at }: { at: string }): ReactNode {
  const now = useNow(MINUTE);
  const date = new Date(at);
  return (
    <time dateTime={at} title={date.toLocaleString()} className="whitespace-nowrap">
      {describe(date, now)}
    </time>
  );
}
