import type { Core, Feature } from '@/server/feature';
import { auditRoutes } from './routes';

export { Origins } from './origin';

/** Searches and exports the audit log, which the core writes. */
export function auditFeature(core: Core): Feature {
  return { routes: auditRoutes(core) };
}
