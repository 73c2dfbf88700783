// These only decide what to offer. The server's access check decides what happens.
import type { User } from '@/lib/protocol/accounts';
import type { SessionRights } from '@/lib/protocol/members';
import type { SessionSummary } from '@/lib/protocol/sessions';
import { useSession } from './session';

/** Rename and delete, for a session that is only listed. */
export function mayManage(user: User, session: SessionSummary): boolean {
  return user.role === 'admin' || user.id === session.owner.id;
}

/** In the open session, as the server last sent them. Gives nothing until they are known. */
export function useSessionRights(): SessionRights | undefined {
  return useSession((view) => view.rights);
}
