import type { Core, Feature } from '@/server/feature';
import type { Checkpoints } from '@/server/features/checkpoints';
import { changeRoutes } from './routes';

/** Lists and reverts what has changed in a session's workspace. */
export function changesFeature(services: Core & { checkpoints: Checkpoints }): Feature {
  return { routes: changeRoutes(services) };
}
