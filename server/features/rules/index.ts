import type { Mcp } from '@/server/extensions/mcp/mcp';
import type { Core, Feature } from '@/server/feature';
import { replayRoutes } from '@/server/http/routes/replay';
import { repositoryRoutes } from '@/server/http/routes/repository';
import { ruleRoutes } from '@/server/http/routes/rules';
import { Replays } from '@/server/permissions/replay/replays';

/** Edits, tries and replays the rules that the core applies, and trusts a repository's content. */
export function rulesFeature(services: Core & { mcp: Mcp }): Feature {
  const replays = new Replays(services.database, services.ruleBook);
  return { routes: [...ruleRoutes(services), ...repositoryRoutes(services), ...replayRoutes({ replays })] };
}
