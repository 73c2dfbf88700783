import type { Core, Feature } from '@/server/feature';
import type { TranscriptSearch } from '@/server/features/search';
import { archiveIntent, restoreIntent } from './archiving';
import { enforceRetention } from './retention';
import { archivingRoutes } from './routes';

export { archiveSession } from './archiving';

/** Archives, restores and deletes sessions, by hand or once they are past their retention. */
export function archivingFeature(services: Core & { search: TranscriptSearch }): Feature {
  let stopRetention: (() => Promise<void>) | undefined;
  return {
    routes: archivingRoutes(services),
    intents: [archiveIntent(services), restoreIntent(services)],
    resume() {
      stopRetention = enforceRetention(services);
    },
    stop: () => stopRetention?.(),
  };
}
