import { type ReactNode, useState } from 'react';
import { Button } from '@/components/ui/button';
import { keyboardScrollable } from '@/components/ui/keyboard-scrollable';
import type { Share } from '@/lib/protocol/spending';
import { costOf, type Measure, sizeOf } from './measures';

const FIRST_ROWS = 10;
const COUNTS = [
  ['calls', 'Calls'],
  ['inputTokens', 'Input'],
  ['cacheReadTokens', 'Cache read'],
  ['cacheWriteTokens', 'Cache write'],
  ['outputTokens', 'Output'],
] as const;
const cell = 'px-3 py-2 text-right whitespace-nowrap';

type Props = { heading: string; shares: Share[]; measure: Measure };

/** A bar chart that is its own table of numbers. */
export function ShareTable({ heading, shares, measure }: Props): ReactNode {
  const [all, setAll] = useState(false);
  const highest = Math.max(...shares.map((share) => sizeOf(share, measure)));
  const label = `Spending by ${heading.toLowerCase()}`;
  return (
    <>
      <div ref={keyboardScrollable} className="overflow-x-auto -outline-offset-2">
        <table aria-label={label} className="w-full min-w-3xl table-fixed tabular-nums">
          <thead className="bg-panel text-xs text-muted">
            <tr className="*:font-medium">
              <th scope="col" className="w-40 px-3 py-2 text-left md:w-64">
                {heading}
              </th>
              <th scope="col" className={`${cell} w-34`}>
                Cost
              </th>
              {COUNTS.map(([key, name]) => (
                <th key={key} scope="col" className={`${cell} ${key === 'calls' ? 'w-16' : ''}`}>
                  {name}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {(all ? shares : shares.slice(0, FIRST_ROWS)).map((share) => (
              <tr key={share.id} className="border-t">
                <th scope="row" className="px-3 py-2 text-left font-normal wrap-anywhere">
                  {share.name}
                  <div aria-hidden className="mt-1 h-1.5 rounded-full bg-hover">
                    <div
                      className="h-full rounded-full bg-accent forced-color-adjust-none"
                      style={{ width: `${(100 * sizeOf(share, measure)) / (highest || 1)}%` }}
                    />
                  </div>
                </th>
                <td className="px-3 py-2 text-right font-medium">{costOf(share)}</td>
                {COUNTS.map(([key]) => (
                  <td key={key} className={`${cell} pl-0 text-muted`}>
                    {share[key].toLocaleString('en')}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {!all && shares.length > FIRST_ROWS && (
        <div className="border-t px-1 py-1">
          <Button size="sm" variant="ghost" onClick={() => setAll(true)}>
            Show all {shares.length}
          </Button>
        </div>
      )}
    </>
  );
}
