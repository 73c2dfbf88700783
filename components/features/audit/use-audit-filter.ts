import { useEffect, useState } from 'react';
import { type AuditFilter, auditFilter } from '@/lib/protocol/audit';

export type ChangeFilter = (changes: Partial<Record<keyof AuditFilter, string | undefined>>) => void;

/** Leaves out what is empty or unusable, such as a date that is half typed. */
function filterOf(fields: Record<string, string | undefined>): AuditFilter {
  const usable = Object.entries(fields).filter(
    ([name, value]) => value && auditFilter.safeParse({ [name]: value }).success,
  );
  return auditFilter.parse(Object.fromEntries(usable));
}

/** The filter lives in the address too, so that a search can be shared and is still there after a transcript. */
export function useAuditFilter(): { filter: AuditFilter; change: ChangeFilter; clear: () => void } {
  const [filter, setFilter] = useState(() =>
    filterOf(Object.fromEntries(new URLSearchParams(location.search))),
  );
  useEffect(() => {
    const search = new URLSearchParams(filter).toString();
    if (search !== location.search.slice(1))
      history.replaceState(null, '', location.pathname + (search && `?${search}`));
  }, [filter]);
  return {
    filter,
    change: (changes) => setFilter((current) => filterOf({ ...current, ...changes })),
    clear: () => setFilter({}),
  };
}

/** The API reads a date as a day in UTC, but people mean their own. */
export function inLocalDays({ from, to, ...rest }: AuditFilter): AuditFilter {
  const moment = (day: string | undefined, time: string): string | undefined =>
    day && !day.includes('T') ? new Date(`${day}T${time}`).toISOString() : day;
  return { ...rest, from: moment(from, '00:00:00'), to: moment(to, '23:59:59.999') };
}
