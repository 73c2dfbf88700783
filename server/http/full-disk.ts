import type { DiskReserve } from '@/server/db/disk-reserve';
import { diskFull } from './errors';
import type { Route } from './route';

/** On a full disk the route is refused, or else may draw on the reserve: small changes are how people make room. */
export function mindingTheDisk(route: Route, disk: DiskReserve): Route {
  if (route.method === 'get') return route;
  return {
    ...route,
    handle(input) {
      if (route.needsRoom && disk.isFull()) throw diskFull();
      disk.makeRoom();
      return route.handle(input);
    },
  };
}
