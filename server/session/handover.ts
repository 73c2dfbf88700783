import { runCommand } from '@/lib/executor/commands';
import { type Author, authorOf, type User } from '@/lib/protocol/accounts';
import { messageOf } from '@/lib/protocol/errors';
import { MAIN_AGENT } from '@/lib/protocol/events';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { endOffer, offerSession, reseat } from '@/server/auth/session-people';
import type { Database } from '@/server/db/database';
import { lastSeqOfTypes } from '@/server/db/events';
import { findUser } from '@/server/db/users';
import { newId } from '@/server/platform/ids';
import { notFound } from '@/server/platform/refusal';
import { identityOf, SET_IDENTITY } from '@/server/projects/check-out';
import { type Executor, SandboxError } from '@/server/sandbox/sandbox';
import type { Session } from './session';

const LIMIT_MS = 60_000;
/** It is set once for each handover, so that people can change it. A repository that is rebuilt gets it then. */
const TAKE_IDENTITY = `
if [ -e .git ] && [ "$(git config berth.handover)" != "$HANDOVER" ]; then
  ${SET_IDENTITY} && git config berth.handover "$HANDOVER"
fi`;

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
    session.log.notify(
      'info',
      `${person.name} asked ${to.name} to take this session over. They can answer in their inbox.`,
      person.id,
    );
}

export function withdrawOffer(database: Database, session: Session, person: User): void {
  const to = endOffer(database, session.row, 'withdrawn', person);
  session.log.notify(
    'info',
    `${person.name} no longer asks ${to.name} to take this session over.`,
    person.id,
  );
}

export function declineOffer(database: Database, session: Session, person: User): void {
  endOffer(database, session.row, 'declined', person);
  session.log.notify('info', `${person.name} declined to take this session over.`, person.id);
}

/** The change is stored before this returns. The promise is for the workspace's git identity. */
export function takeOver(database: Database, session: Session, to: User, askedBy: Author): Promise<void> {
  const { row } = session;
  const from = findUser(database, row.ownerId);
  if (!from) throw notFound('user');
  if (from.id === to.id) return Promise.resolve();
  const change = { from: authorOf(from), to: authorOf(to), person: authorOf(askedBy) };
  session.log.appendWith(
    () => reseat(database, row, from, to),
    [[MAIN_AGENT, { type: 'owner.changed', ...change }]],
    to.id,
  );
  if (row.archivedAt) return Promise.resolve();
  return commitAsOwner(database, session, session.workspace).catch((error: unknown) => warn(session, error));
}

/** A handover may have missed the workspace: it was being archived or could not start, or the server was killed. */
export function catchUpOnHandover(database: Database, session: Session): void {
  session.workspace.inspect((sandbox) =>
    commitAsOwner(database, session, sandbox).catch((error: unknown) => {
      if (error instanceof SandboxError) throw error;
      warn(session, error);
    }),
  );
}

async function commitAsOwner(
  database: Database,
  { id, log, row }: Session,
  executor: Executor,
): Promise<void> {
  const handover = lastSeqOfTypes(database, id, MAIN_AGENT, ['owner.changed'], log.seq);
  const owner = findUser(database, row.ownerId);
  if (handover === undefined || !owner) return;
  const env = { ...identityOf(owner), HANDOVER: String(handover) };
  const { exitCode, output } = await executor.call(
    runCommand,
    { id: newId(), command: TAKE_IDENTITY, cwd: WORKSPACE, env },
    { signal: AbortSignal.timeout(LIMIT_MS) },
  );
  if (exitCode !== 0) throw new Error(output.trim());
}

function warn(session: Session, error: unknown): void {
  if (session.closed) return;
  const text = `Commits may carry the last owner's name until the sandbox next starts, because git's could not be set: ${messageOf(error)}`;
  session.log.notify('warning', text);
}
