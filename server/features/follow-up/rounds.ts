// Hands a resting agent what is new on its pull request, or asks for a person.
import { authorOf } from '@/lib/protocol/accounts';
import { messageOf } from '@/lib/protocol/errors';
import { type EventPayload, MAIN_AGENT } from '@/lib/protocol/events';
import { FOLLOW_UP_SOURCE, MAX_ROUNDS } from '@/lib/protocol/follow-up';
import { isOpen, type SessionPullRequest } from '@/lib/protocol/pull-requests';
import { obstacleToWork, roleIn, roleMay } from '@/server/auth/access';
import { eventsOfTypes } from '@/server/db/events';
import { findSession, type SessionRow } from '@/server/db/sessions';
import { findUser } from '@/server/db/users';
import type { Core } from '@/server/feature';
import type { ForgeAccounts } from '@/server/features/forge-accounts';
import type { PullRequests } from '@/server/features/pull-requests';
import type { Triggers } from '@/server/features/triggers';
import { reachedCap } from '@/server/model/budget';
import { newId } from '@/server/platform/ids';
import { type Feedback, feedbackOn, keysOf, roundOf, summaryOf } from './feedback';
import { doneKeys, findFollowUp, type FollowUpRow, markDone, updateFollowUp } from './queries';

export interface FollowUpServices extends Core {
  forgeAccounts: ForgeAccounts;
  pullRequests: PullRequests;
  triggers: Triggers;
}

/** `busy` asks to be called again when the session's agents rest. */
export type Progress = 'busy' | 'done';

type Due = { row: SessionRow; followUp: FollowUpRow; pull: SessionPullRequest; feedback: Feedback };

export const isBusy = ({ status }: SessionRow): boolean => status === 'running' || status === 'waiting';

function dueIn(
  { database, forgeAccounts, pullRequests, triggers }: FollowUpServices,
  id: string,
): Due | undefined {
  const row = findSession(database, id);
  const followUp = row && findFollowUp(database, row);
  const pull = pullRequests.of(id);
  if (!row || row.archivedAt || !followUp || followUp.needsPerson || !pull || !isOpen(pull)) return undefined;
  const feedback = feedbackOn(pull, doneKeys(database, id), ({ author, body }) => {
    const person = forgeAccounts.personFor(row.projectId, author.id);
    return (
      !!person &&
      roleMay(roleIn(database, person, row.projectId), 'work') &&
      !triggers.steers(row, person, body)
    );
  });
  return keysOf(feedback).length > 0 ? { row, followUp, pull, feedback } : undefined;
}

/** Why the agent may not have another round. */
function reasonToStop({ database, models }: FollowUpServices, { row, followUp }: Due): string | undefined {
  const obstacle = obstacleToWork(database, row);
  if (obstacle) return obstacle;
  if (followUp.rounds >= MAX_ROUNDS) return `The agent has had its ${MAX_ROUNDS} rounds.`;
  if (reachedCap(database, row, models.unitOf(row))) return 'A spending cap has been reached.';
  const end = eventsOfTypes(database, row.id, ['turn.ended']).findLast(
    ({ agentId }) => agentId === MAIN_AGENT,
  );
  return end?.outcome === 'interrupted' && end.seq > followUp.seq ? 'The agent was stopped.' : undefined;
}

const withoutLog = (error: unknown): string => `Its log could not be read: ${messageOf(error)}`;

export async function followUpOn(services: FollowUpServices, id: string): Promise<Progress> {
  const { pullRequests } = services;
  const logs = new Map<string, string>();
  let due = dueIn(services, id);
  if (due && !isBusy(due.row)) {
    // The agent's last push may have made these failures old.
    await pullRequests.refresh(id);
    due = dueIn(services, id);
  }
  // Everything is looked at again after each wait, and the round is stored without one.
  for (; due; due = dueIn(services, id)) {
    if (isBusy(due.row)) return 'busy';
    const reason = reasonToStop(services, due);
    const unread = due.feedback.failures.find(({ key }) => !logs.has(key));
    if (reason) stop(services, due, reason);
    else if (unread)
      logs.set(unread.key, await pullRequests.failedLog(due.row, unread.check).catch(withoutLog));
    else begin(services, due, logs);
  }
  await askForPerson(services, id);
  return 'done';
}

function begin(
  { database, sessions }: FollowUpServices,
  { row, followUp, pull, feedback }: Due,
  logs: Map<string, string>,
): void {
  const owner = findUser(database, row.ownerId);
  const rounds = followUp.rounds + 1;
  const message: EventPayload = {
    type: 'message.queued',
    messageId: newId(),
    text: roundOf(
      pull,
      feedback,
      feedback.failures.map(({ key }) => logs.get(key) ?? ''),
      rounds,
    ),
    source: FOLLOW_UP_SOURCE,
    // The work is for whoever turned it on, and ends with their rights.
    author: owner && authorOf(owner),
  };
  const session = sessions.get(row.id);
  const count = (): void => {
    updateFollowUp(database, row.id, { rounds });
    markDone(database, row.id, keysOf(feedback));
  };
  session.log.appendWith(count, [[MAIN_AGENT, message]]);
  session.wake();
}

function stop({ database, sessions }: FollowUpServices, { row, pull, feedback }: Due, reason: string): void {
  const needsPerson = `#${pull.number} has ${summaryOf(feedback)}. ${reason}`;
  sessions
    .get(row.id)
    .log.appendWith(
      () => updateFollowUp(database, row.id, { needsPerson, commentKey: `follow-up-${newId()}` }),
      [
        [
          MAIN_AGENT,
          { type: 'notice.posted', level: 'warning', text: `Follow-up needs a person. ${needsPerson}` },
        ],
      ],
    );
}

/** Says so where the reviewers wait. The reason stays in Berth, since the repository may be public. */
async function askForPerson(services: FollowUpServices, id: string): Promise<void> {
  const { database, forgeAccounts, pullRequests, settings } = services;
  const row = findSession(database, id);
  const key = row && findFollowUp(database, row)?.commentKey;
  const pull = pullRequests.of(id);
  if (!row || !key || !pull || !isOpen(pull)) return;
  const client = await pullRequests.readerOf(id);
  const target = { kind: 'pull', number: pull.number } as const;
  const owner = forgeAccounts.loginIn(row.projectId, row.ownerId);
  const text = `The agent has stopped following up on this, and needs a person${owner ? `, @${owner}` : ''}. [Its session](${settings.publicUrl}/sessions/${id}) says why.`;
  if (!(await client.comments(target)).some((comment) => comment.key === key))
    await client.comment(target, text, key);
  if (findFollowUp(database, row)?.commentKey === key) updateFollowUp(database, id, { commentKey: null });
}
