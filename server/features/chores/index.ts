import type { Core, Feature } from '@/server/feature';
import { chores } from './chores';
import { draftRoutes } from './routes';

/** What the small model writes: titles, status lines and drafts. */
export function choresFeature(core: Core): Feature {
  return { extensions: [chores(core.models)], routes: draftRoutes(core) };
}
