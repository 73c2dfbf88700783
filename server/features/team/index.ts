import type { EventType } from '@/lib/protocol/events';
import { onEvents } from '@/server/db/writes';
import type { Core, SharedFeature } from '@/server/feature';
import { teamRoutes } from './routes';
import { Teams } from './teams';

export type { Teams } from './teams';

const TEAM_CHANGES: EventType[] = [
  'teammate.changed',
  'task.changed',
  'team.paused',
  'message.queued',
  'model.replied',
  'turn.ended',
  'approval.requested',
  'approval.answered',
  'approval.withdrawn',
];

/** A lead and its teammates, with a task board, mail and worktrees. */
export function teamFeature(core: Core): SharedFeature<Teams> {
  const teams = new Teams(core);
  const { database, live } = core;
  onEvents(database, ['task.changed'], live.announcer('/sessions/{id}/tasks'));
  onEvents(database, ['message.queued'], live.announcer('/sessions/{id}/team/mail'));
  onEvents(database, TEAM_CHANGES, live.announcer('/sessions/{id}/team'));
  return {
    service: teams,
    extensions: [teams],
    routes: teamRoutes({ ...core, teams }),
    resume: () => teams.resume(core.sessions),
  };
}
