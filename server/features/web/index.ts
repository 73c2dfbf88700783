import { web } from '@/server/extensions/web/web';
import type { Core, Feature } from '@/server/feature';
import { webSearchRoutes } from '@/server/http/routes/web-search';

/** Lets agents fetch pages and search the web. */
export function webFeature(core: Core): Feature {
  return { extensions: [web(core)], routes: webSearchRoutes(core) };
}
