import type { Core, Feature } from '@/server/feature';
import { Previews } from './previews';
import { previewRoutes } from './routes';
import { servePreviewWatcher } from './watcher';

/** Shows the apps that run in a sandbox, each under a host of its own. */
export function previewsFeature(core: Core): Feature {
  const previews = new Previews(core);
  return {
    routes: previewRoutes({ ...core, previews }),
    hosts: {
      serve: (request, response) =>
        servePreviewWatcher(core.settings, request, response) || previews.serve(request, response),
      upgrade: (request, connection, head) => previews.upgrade(request, connection, head),
    },
  };
}
