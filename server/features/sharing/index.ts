import type { Core, Feature } from '@/server/feature';
import { shareRoutes } from '@/server/http/routes/shares';
import { transcriptRoutes } from '@/server/http/routes/transcripts';
import { guardSharedLinks } from '@/server/http/shared-links';

/** Shares and exports redacted transcripts. */
export function sharingFeature(core: Core): Feature {
  return {
    routes: [...shareRoutes(core), ...transcriptRoutes(core)],
    wrapApp: (app) => guardSharedLinks(app, core.database),
  };
}
