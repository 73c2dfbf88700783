// A query's key is its route, then its parameters, then whatever else its answer depends on.
import { type DataTag, QueryClient, type QueryKey } from '@tanstack/react-query';
import { type Address, type Answer, type Argument, exchange, hasStatus, type Route } from './api';

export const queries = new QueryClient({
  defaultOptions: {
    // A refusal is final; only a server that is away is worth asking again. It may be on this very machine,
    // so the browser's idea of being offline says nothing.
    queries: {
      networkMode: 'always',
      retry: (failures, error) => failures < 2 && hasStatus(error, 0, 502, 504),
    },
    mutations: { networkMode: 'always' },
  },
});

/** With only some of the parameters, it is a filter for every query that has those. */
export function routeKey(route: Route, params: object = {}, ...rest: unknown[]): QueryKey {
  return [route, params, ...rest];
}

export type ApiQuery<R extends Route<'get'>> = {
  queryKey: DataTag<QueryKey, Answer<'get', R>, Error>;
  queryFn: () => Promise<Answer<'get', R>>;
};

/** The key and the function of a GET, for `useQuery`. It is fetched anew when one of `rest` changes. */
export function apiQuery<R extends Route<'get'>>(
  route: R,
  ...rest: [...Argument<Address<'get', NoInfer<R>>>, ...unknown[]]
): ApiQuery<R>;
export function apiQuery(route: Route<'get'>, address: object = {}, ...rest: unknown[]): unknown {
  return {
    queryKey: routeKey(route, address, ...rest),
    queryFn: () => exchange('get', route, { ...address }),
  };
}

/** Fetches again whatever came from these routes. */
export function refresh(...routes: Route[]): Promise<void> {
  return queries.invalidateQueries({
    predicate: ({ queryKey }) => routes.some((route) => route === queryKey[0]),
  });
}

/** For a route that is fetched often: one request at a time, and one after the last change. */
export async function refreshInTurn(
  queryKey: QueryKey,
  refetchType: 'active' | 'none' = 'active',
): Promise<void> {
  // An answer on its way may be from before the change. Were it cancelled, a busy route would never show one.
  const underWay = queries.getQueryCache().findAll({ queryKey, fetchStatus: 'fetching' });
  await Promise.allSettled(underWay.map(async ({ promise }) => promise));
  await queries.invalidateQueries({ queryKey, refetchType }, { cancelRefetch: false });
}

/** Drops an answer that is on its way, which may be from before the change, and asks anew. */
export async function refreshAnew(queryKey: QueryKey): Promise<void> {
  await queries.cancelQueries({ queryKey });
  await queries.invalidateQueries({ queryKey });
}
