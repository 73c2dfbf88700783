import type { Core, Feature } from '@/server/feature';
import type { Skills } from '@/server/features/skills';
import { instructions } from './instructions';
import { knowledgeRoutes } from './routes';

export { instructionsIn } from './instruction';
export { INSTRUCTIONS_KIND } from './instructions';
export { inPrompt } from './loaded';

/** What the organisation, a user and a repository's files tell every agent. */
export function instructionsFeature(services: Core & { skills: Skills }): Feature {
  return {
    extensions: [instructions(services.database, services.agentFiles)],
    routes: knowledgeRoutes(services),
  };
}
