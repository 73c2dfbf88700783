import type { Core, Feature } from '@/server/feature';
import { webSearchRoutes } from './routes';
import { web } from './web';

/** Lets agents fetch pages and search the web. */
export function webFeature(core: Core): Feature {
  return { extensions: [web(core)], routes: webSearchRoutes(core) };
}
