import { type FollowUp, followUp, followUpSwitch, MAX_ROUNDS } from '@/lib/protocol/follow-up';
import { isOpen } from '@/lib/protocol/pull-requests';
import { recordAudit } from '@/server/db/audit';
import type { SessionRow } from '@/server/db/sessions';
import { onStatement, onWrite } from '@/server/db/writes';
import type { Feature } from '@/server/feature';
import { defineRoute, type Route } from '@/server/http/route';
import { Refusal } from '@/server/platform/refusal';
import { Follower } from './follower';
import { leaveUnarchived } from './merge';
import { findFollowUp, isOnByDefault, setDefault, turnOff, turnOn, unarchivedSessionIds } from './queries';
import type { FollowUpServices } from './rounds';
import { followUps } from './tables';

/** What follows from a session's pull request: rounds on failed checks and comments, and the archive after a merge. */
export function followUpFeature(services: FollowUpServices): Feature {
  const { database, live, pullRequests, triggers } = services;
  const follower = new Follower(services);
  const announce = live.announcer('/sessions/{id}/follow-up');
  onWrite(database, followUps.sessionId, announce);
  onStatement(database, 'UPDATE OF owner_id ON sessions', 'new.id', announce);
  pullRequests.subscribe(({ session, before, now }) => {
    // It may have been merged long ago, as before an upgrade.
    if (!before && now.state === 'merged') leaveUnarchived(services, session.id, now);
    announce(session.id);
    follower.look(session.id);
  });
  triggers.onStart((sessionId, owner) => {
    if (isOnByDefault(database, owner.id)) turnOn(database, sessionId, owner.id, 0);
  });
  return {
    extensions: [follower.extension],
    routes: followUpRoutes(services, follower),
    resume() {
      for (const id of unarchivedSessionIds(database)) follower.look(id);
    },
    stop: () => follower.stop(),
  };
}

function followUpRoutes({ database, pullRequests, sessions }: FollowUpServices, follower: Follower): Route[] {
  function stateOf(session: SessionRow): FollowUp {
    const row = findFollowUp(database, session);
    const pull = pullRequests.of(session.id);
    const pullRequest = pull && isOpen(pull) ? pull.number : undefined;
    const needsPerson = (pullRequest !== undefined && row?.needsPerson) || undefined;
    return { enabled: row !== undefined, rounds: row?.rounds ?? 0, needsPerson, pullRequest };
  }
  return [
    defineRoute('get', '/sessions/{id}/follow-up', {
      summary: "Show whether the pull request's failed checks and comments go to the agent",
      access: 'session:view',
      response: followUp,
      handle: ({ session }) => stateOf(session),
    }),
    defineRoute('put', '/sessions/{id}/follow-up', {
      summary: 'Turn follow-up on or off',
      description:
        `Only the owner can turn it on, which gives the agent ${MAX_ROUNDS} rounds afresh. A handover turns it off. ` +
        'A round begins when the agent rests, and has the failed checks of the last commit and the unresolved ' +
        "comments of the project's linked developers and maintainers.",
      access: 'session:drive',
      body: followUpSwitch,
      response: followUp,
      handle({ session, body: { enabled }, user }) {
        const { id, projectId, ownerId, branch } = session;
        if (enabled && user.id !== ownerId)
          throw new Refusal(
            403,
            'forbidden',
            "Only the session's owner can turn follow-up on, since they pay for it.",
          );
        const { seq } = sessions.get(id).log;
        database.transaction(() => {
          if (enabled) turnOn(database, id, ownerId, seq);
          else turnOff(database, id);
          const entry = { action: 'follow-up.changed', subject: branch, details: { enabled } };
          recordAudit(database, { category: 'settings', ...entry, person: user, projectId, sessionId: id });
        });
        follower.look(id, 0);
        return stateOf(session);
      },
    }),
    defineRoute('get', '/me/follow-up', {
      summary: 'Show whether the sessions that your labels and mentions start have follow-up on',
      access: 'user',
      response: followUpSwitch,
      handle: ({ user }) => ({ enabled: isOnByDefault(database, user.id) }),
    }),
    defineRoute('put', '/me/follow-up', {
      summary: 'Choose whether they have, from the next one on',
      access: 'user',
      body: followUpSwitch,
      response: followUpSwitch,
      handle({ user, body }) {
        setDefault(database, user.id, body.enabled);
        return body;
      },
    }),
  ];
}
