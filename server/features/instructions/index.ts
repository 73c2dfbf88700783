import { instructions } from '@/server/extensions/instructions/instructions';
import type { Skills } from '@/server/extensions/skills/skills';
import type { Core, Feature } from '@/server/feature';
import { knowledgeRoutes } from '@/server/http/routes/knowledge';

/** What the organisation, a user and a repository's files tell every agent. */
export function instructionsFeature(services: Core & { skills: Skills }): Feature {
  return {
    extensions: [instructions(services.database, services.agentFiles)],
    routes: knowledgeRoutes(services),
  };
}
