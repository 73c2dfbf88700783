import { memoize } from './memoize.js';

export function createUsers(fetchJson) {
  return { getUser: memoize((id) => fetchJson(`/users/${id}`)) };
}
