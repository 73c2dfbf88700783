import type { ReactNode } from 'react';
import { ErrorState } from './empty-state';
import { Loading } from './spinner';

type Props<Data> = {
  query: { data: Data | undefined; error: Error | null; refetch: () => unknown };
  /** A plural in lower case, such as "projects". */
  what: string;
  children: (data: Data) => ReactNode;
};

/** A query's loading and error states. Data that has arrived stays while a later refresh fails. */
export function Loaded<Data>({ query, what, children }: Props<Data>): ReactNode {
  if (query.data !== undefined) return children(query.data);
  if (!query.error) return <Loading label={`Loading ${what}…`} />;
  return <ErrorState title={`The ${what} could not be loaded`} error={query.error} onRetry={query.refetch} />;
}

type ListProps<Data> = Omit<Props<Data>, 'children'> & {
  label?: string;
  /** Stands in for a list with no rows. */
  empty: ReactNode;
  children: (data: Data) => ReactNode[];
};

export function LoadedList<Data>({ label, empty, children, ...loaded }: ListProps<Data>): ReactNode {
  const list = (rows: ReactNode[]): ReactNode =>
    rows.length === 0 ? (
      empty
    ) : (
      <ul aria-label={label} className="divide-y">
        {rows}
      </ul>
    );
  return <Loaded {...loaded}>{(data) => list(children(data))}</Loaded>;
}
