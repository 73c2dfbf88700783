import { policies } from '@/server/db/schema/installation';
import { modelEndpoints, sessionCaps, userCaps } from '@/server/db/schema/models';
import { modelCalls, sessions } from '@/server/db/schema/sessions';
import { onWrite } from '@/server/db/writes';
import type { Core, Feature } from '@/server/feature';
import type { Teams } from '@/server/features/team';
import { spendingRoutes } from './routes';

/** Reports what was spent, and sets the caps that the core enforces. */
export function spendingFeature(services: Core & { teams: Teams }): Feature {
  const { database, live } = services;
  const ofSession = live.announcer('/sessions/{id}/budget');
  // A person's month is a meter in each of their sessions.
  const ofPerson = live.announcer('/sessions/{id}/budget', 'self-or-admin');
  onWrite(database, modelCalls.sessionId, ofSession);
  onWrite(database, modelCalls.userId, ofPerson);
  onWrite(database, sessionCaps.sessionId, ofSession);
  onWrite(database, userCaps.userId, ofPerson);
  onWrite(database, policies.topic, (topic) => topic === 'caps' && ofSession());
  // The model's price decides which meters count.
  onWrite(database, modelEndpoints.id, () => ofSession());
  onWrite(database, sessions.id, ofSession);
  return { routes: spendingRoutes(services) };
}
