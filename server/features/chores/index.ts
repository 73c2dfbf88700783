import { chores } from '@/server/extensions/chores/chores';
import type { Core, Feature } from '@/server/feature';
import { draftRoutes } from '@/server/http/routes/drafts';

/** What the small model writes: titles, status lines and drafts. */
export function choresFeature(core: Core): Feature {
  return { extensions: [chores(core.models)], routes: draftRoutes(core) };
}
