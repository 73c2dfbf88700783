import { trustedContent } from '@/server/db/schema/permissions';
import { onWrite } from '@/server/db/writes';
import type { Core, Feature } from '@/server/feature';
import type { Mcp } from '@/server/features/mcp';
import { Replays } from './replay/replays';
import { repositoryRoutes } from './repository-routes';
import { replayRoutes, ruleRoutes } from './routes';

/** Edits, tries and replays the rules that the core applies, and trusts a repository's content. */
export function rulesFeature(services: Core & { mcp: Mcp }): Feature {
  const replays = new Replays(services.database, services.ruleBook);
  for (const path of ['/projects/{id}/trust', '/projects/{id}/repository/rules']) {
    const announce = services.live.announcer(path);
    onWrite(services.database, trustedContent.projectId, announce);
    services.projects.onFetched(announce);
  }
  return { routes: [...ruleRoutes(services), ...repositoryRoutes(services), ...replayRoutes({ replays })] };
}
