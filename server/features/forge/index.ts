import type { Core, Feature } from '@/server/feature';
import { forgeRoutes } from '@/server/http/routes/forge';

/** A project's GitHub or GitLab, which publishing and review speak to. */
export function forgeFeature(core: Core): Feature {
  return { routes: forgeRoutes(core) };
}
