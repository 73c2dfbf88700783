import { runCommand } from '@/lib/executor/commands';
import { type Author, authorOf, type User } from '@/lib/protocol/accounts';
import { messageOf } from '@/lib/protocol/errors';
import { MAIN_AGENT } from '@/lib/protocol/events';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { endOffer, offerSession, reseat } from '@/server/auth/session-people';
import type { Database } from '@/server/db/database';
import { findUser } from '@/server/db/users';
import { newId } from '@/server/platform/ids';
import { notFound } from '@/server/platform/refusal';
import { identityOf, SET_IDENTITY } from '@/server/projects/check-out';
import type { Session } from './session';

const LIMIT_MS = 60_000;

/** An admin who names themselves takes the session at once. Anyone else is asked first. */
export async function handOver(
  database: Database,
  session: Session,
  userId: string,
  person: User,
): Promise<void> {
  if (userId === person.id) return takeOver(database, session, person, person);
  const to = offerSession(database, session.row, userId, person);
  if (to)
    say(
      session,
      `${person.name} asked ${to.name} to take this session over. They can answer in their inbox.`,
      person,
    );
}

export function withdrawOffer(database: Database, session: Session, person: User): void {
  const to = endOffer(database, session.row, 'withdrawn', person);
  say(session, `${person.name} no longer asks ${to.name} to take this session over.`, person);
}

export function declineOffer(database: Database, session: Session, person: User): void {
  endOffer(database, session.row, 'declined', person);
  say(session, `${person.name} declined to take this session over.`, person);
}

/** The change is stored before this returns. The promise is for the workspace's git identity. */
export function takeOver(database: Database, session: Session, to: User, askedBy: Author): Promise<void> {
  const { row } = session;
  const from = findUser(database, row.ownerId);
  if (!from) throw notFound('user');
  if (from.id === to.id) return Promise.resolve();
  const change = { from: authorOf(from), to: authorOf(to), person: authorOf(askedBy) };
  session.log.append(MAIN_AGENT, [{ type: 'owner.changed', ...change }], to.id);
  reseat(database, row, from, to);
  return row.archivedAt ? Promise.resolve() : commitAs(session, to);
}

function say(session: Session, text: string, person: User): void {
  session.log.append(MAIN_AGENT, [{ type: 'notice.posted', level: 'info', text }], person.id);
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
