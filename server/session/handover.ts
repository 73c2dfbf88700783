import { runCommand } from '@/lib/executor/commands';
import type { Author, User } from '@/lib/protocol/accounts';
import { messageOf } from '@/lib/protocol/errors';
import { MAIN_AGENT } from '@/lib/protocol/events';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { requireNewOwner, reseat } from '@/server/auth/session-people';
import type { Database } from '@/server/db/database';
import { findUser } from '@/server/db/users';
import { newId } from '@/server/platform/ids';
import { notFound } from '@/server/platform/refusal';
import { identityOf, SET_IDENTITY } from '@/server/projects/check-out';
import type { Session } from './session';

const LIMIT_MS = 60_000;

/** The change is stored before this returns. The promise is for the workspace's git identity. */
export function handOver(database: Database, session: Session, userId: string, person: User): Promise<void> {
  const { row } = session;
  const to = requireNewOwner(database, row, userId);
  const from = findUser(database, row.ownerId);
  if (!from) throw notFound('user');
  if (from.id === to.id) return Promise.resolve();
  const named = ({ id, name }: User): Author => ({ id, name });
  const change = { from: named(from), to: named(to), person: named(person) };
  session.log.append(MAIN_AGENT, [{ type: 'owner.changed', ...change }], person.id);
  reseat(database, row, from, to, person);
  return row.archivedAt ? Promise.resolve() : commitAs(session, to);
}

async function commitAs(session: Session, owner: User): Promise<void> {
  try {
    const { exitCode, output } = await session.workspace.call(
      runCommand,
      { id: newId(), command: SET_IDENTITY, cwd: WORKSPACE, env: identityOf(owner) },
      { signal: AbortSignal.timeout(LIMIT_MS) },
    );
    if (exitCode !== 0) throw new Error(output.trim());
  } catch (error) {
    if (session.closed) return;
    const text = `Commits may still carry the last owner's name, because git's could not be set: ${messageOf(error)}`;
    session.log.append(MAIN_AGENT, [{ type: 'notice.posted', level: 'warning', text }]);
  }
}
