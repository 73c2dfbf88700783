import type { Core, SharedFeature } from '@/server/feature';
import { teamRoutes } from './routes';
import { Teams } from './teams';

export type { Teams } from './teams';

/** A lead and its teammates, with a task board, mail and worktrees. */
export function teamFeature(core: Core): SharedFeature<Teams> {
  const teams = new Teams(core);
  return {
    service: teams,
    extensions: [teams],
    routes: teamRoutes({ ...core, teams }),
    resume: () => teams.resume(core.sessions),
  };
}
