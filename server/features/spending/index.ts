import type { Core, Feature } from '@/server/feature';
import { spendingRoutes } from '@/server/http/routes/spending';
import type { Teams } from '@/server/team/teams';

/** Reports what was spent, and sets the caps that the core enforces. */
export function spendingFeature(services: Core & { teams: Teams }): Feature {
  return { routes: spendingRoutes(services) };
}
