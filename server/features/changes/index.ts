import type { Checkpoints } from '@/server/extensions/checkpoints/checkpoints';
import type { Core, Feature } from '@/server/feature';
import { changeRoutes } from '@/server/http/routes/changes';

/** Lists and reverts what has changed in a session's workspace. */
export function changesFeature(services: Core & { checkpoints: Checkpoints }): Feature {
  return { routes: changeRoutes(services) };
}
