// A query's key is its route, then its parameters, then whatever else its answer depends on.
import type { DataTag, QueryClient, QueryKey } from '@tanstack/react-query';
import { type Address, type Answer, type Argument, exchange, type Route } from './api';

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
export function refreshRoutes(queries: QueryClient, ...routes: Route[]): Promise<void> {
  return queries.invalidateQueries({
    predicate: ({ queryKey }) => routes.some((route) => route === queryKey[0]),
  });
}
