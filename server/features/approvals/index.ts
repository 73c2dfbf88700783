import type { Core, Feature } from '@/server/feature';
import { ApprovalInbox } from './inbox';
import { approvalRoutes } from './routes';

/** The inbox of what waits for a person, and their answers. */
export function approvalsFeature(core: Core): Feature {
  const inbox = new ApprovalInbox(core.database, core.auth.changes);
  return { routes: approvalRoutes({ ...core, inbox }) };
}
