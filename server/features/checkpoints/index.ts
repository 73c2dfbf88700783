import type { Core, SharedFeature } from '@/server/feature';
import type { Jobs } from '@/server/features/jobs';
import type { Teams } from '@/server/features/team';
import { Checkpoints } from './checkpoints';
import { forkIntent } from './fork';
import { rewindIntent } from './rewind';
import { checkpointRoutes } from './routes';

export { listCheckpoints, requireFiles } from './checkpoint-log';
export type { Checkpoints } from './checkpoints';
export { rewindCommand } from './checkpoint-log';

/** Saves the workspace at each message and turn, and rewinds or forks from there. */
export function checkpointsFeature(given: Core & { jobs: Jobs; teams: Teams }): SharedFeature<Checkpoints> {
  const checkpoints = new Checkpoints(given);
  const services = { ...given, checkpoints };
  return {
    service: checkpoints,
    extensions: [checkpoints],
    routes: checkpointRoutes(services),
    intents: [rewindIntent(services), forkIntent(services)],
    recover: () => checkpoints.resume(services.sessions),
    stop: () => checkpoints.close(),
  };
}
