import { archiveIntent, restoreIntent } from '@/server/extensions/publishing/archiving';
import type { TranscriptSearch } from '@/server/extensions/search/transcript-search';
import type { Core, Feature } from '@/server/feature';
import { archivingRoutes } from '@/server/http/routes/archiving';
import { deletionRoutes } from '@/server/http/routes/deletion';
import { enforceRetention } from '@/server/operations/retention';

/** Archives, restores and deletes sessions, by hand or once they are past their retention. */
export function archivingFeature(services: Core & { search: TranscriptSearch }): Feature {
  let stopRetention: (() => Promise<void>) | undefined;
  return {
    routes: [...archivingRoutes(services), ...deletionRoutes(services)],
    intents: [archiveIntent(services), restoreIntent(services)],
    resume() {
      stopRetention = enforceRetention(services);
    },
    stop: () => stopRetention?.(),
  };
}
