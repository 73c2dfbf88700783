import { Checkpoints } from '@/server/extensions/checkpoints/checkpoints';
import { forkIntent } from '@/server/extensions/checkpoints/fork';
import { rewindIntent } from '@/server/extensions/checkpoints/rewind';
import type { Jobs } from '@/server/extensions/jobs/jobs';
import type { Core, SharedFeature } from '@/server/feature';
import { checkpointRoutes } from '@/server/http/routes/checkpoints';
import type { Teams } from '@/server/team/teams';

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
