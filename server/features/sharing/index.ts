import type { Core, Feature } from '@/server/feature';
import { guardSharedLinks } from './links';
import { shareRoutes } from './routes';
import { transcriptRoutes } from './transcript-routes';

export { envFilesForFork, readEnvFiles } from './workspace-secrets';

/** Shares and exports redacted transcripts. */
export function sharingFeature(core: Core): Feature {
  return {
    routes: [...shareRoutes(core), ...transcriptRoutes(core)],
    wrapApp: (app) => guardSharedLinks(app, core.database),
  };
}
