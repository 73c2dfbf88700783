import type { Core, Feature } from '@/server/feature';
import type { Teams } from '@/server/features/team';
import { spendingRoutes } from './routes';

/** Reports what was spent, and sets the caps that the core enforces. */
export function spendingFeature(services: Core & { teams: Teams }): Feature {
  return { routes: spendingRoutes(services) };
}
