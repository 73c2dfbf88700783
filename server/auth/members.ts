import type { User } from '@/lib/protocol/accounts';
import type { ProjectRole } from '@/lib/protocol/projects';
import { recordAudit } from '@/server/db/audit';
import type { Database } from '@/server/db/database';
import { deleteMember, findMemberRole, listMembers, saveMember } from '@/server/db/project-members';
import { deleteDriverFromProject } from '@/server/db/session-drivers';
import { findUser } from '@/server/db/users';
import { notFound, Refusal } from '@/server/platform/refusal';
import { endLapsedOffers } from './session-people';

/** Without a role, the user leaves the project. */
export function changeMember(
  database: Database,
  { projectId, userId, role }: { projectId: string; userId: string; role?: ProjectRole },
  person: User,
): void {
  const user = findUser(database, userId);
  const before = findMemberRole(database, projectId, userId);
  if (!role && !before) throw notFound('member');
  if (!user) throw notFound('user');
  if (role === before) return;

  database.transaction(() => {
    if (role) {
      saveMember(database, { projectId, userId, role });
    } else {
      deleteMember(database, projectId, userId);
      deleteDriverFromProject(database, projectId, userId);
    }
    // An admin can still manage a project that has no maintainer.
    if (person.role !== 'admin' && !hasMaintainer(database, projectId)) {
      const message = `${user.name} is the project's last maintainer. Make someone else a maintainer first.`;
      throw new Refusal(409, 'last_maintainer', message);
    }
    const action = !before ? 'member.added' : role ? 'member.changed' : 'member.removed';
    const details = { from: before, to: role };
    recordAudit(database, { category: 'people', action, subject: user.email, person, projectId, details });
    endLapsedOffers(database, user, person);
  });
}

function hasMaintainer(database: Database, projectId: string): boolean {
  return listMembers(database, projectId).some(({ role, disabled }) => role === 'maintainer' && !disabled);
}
