import { z } from 'zod';
import { authorOf } from '@/lib/protocol/accounts';
import { allowedModes, modeChoices, startingModes } from '@/lib/protocol/modes';
import { sessionPolicy } from '@/lib/protocol/permissions';
import { nextMode } from '@/lib/protocol/plans';
import { sessionState } from '@/lib/protocol/sessions';
import type { Core } from '@/server/feature';
import { defineRoute, type Route } from '@/server/http/route';
import { readAllowedModes, saveAllowedModes } from './allowed-modes';
import type { SessionPolicies } from './session-policies';

export function modeRoutes({ database, sessions, policies }: Core & { policies: SessionPolicies }): Route[] {
  return [
    defineRoute('get', '/modes', {
      summary: 'The modes that sessions may use',
      access: 'user',
      response: allowedModes,
      handle: () => ({ allowed: readAllowedModes(database) }),
    }),
    defineRoute('put', '/modes', {
      summary: 'Set the modes that sessions may use; a session in another moves to a stricter one',
      access: 'admin',
      body: allowedModes,
      response: allowedModes,
      handle({ user, body }) {
        saveAllowedModes(database, body.allowed, user);
        policies.enforce(sessions, user.id);
        return { allowed: readAllowedModes(database) };
      },
    }),
    defineRoute('get', '/projects/{id}/modes', {
      summary: 'The modes that a new session can ask for',
      access: 'project:view',
      response: startingModes,
      handle: async ({ params }) => ({
        defaultMode: await policies.defaultMode(params.id),
        modes: policies.choices(),
      }),
    }),
    defineRoute('get', '/sessions/{id}/modes', {
      summary: 'Every mode, with the reason if the session cannot change to it',
      access: 'session:view',
      response: modeChoices,
      handle: ({ session }) => ({ modes: policies.choices(session) }),
    }),
    defineRoute('put', '/sessions/{id}/mode', {
      summary: "Change a session's mode or scope; what is left out stays",
      description:
        '403 `plan_required` while the plan lacks approvals, and `mode_forbidden` for a mode that admins ' +
        'do not allow.',
      access: 'session:drive',
      body: sessionPolicy.partial(),
      response: sessionState,
      handle({ user, params, body }) {
        const session = sessions.get(params.id);
        policies.change(session, body, user.id);
        return session.state();
      },
    }),
    defineRoute('put', '/sessions/{id}/plan/next-mode', {
      summary:
        "Choose the mode that the plan's approval moves the session to; during a review that makes a new version",
      access: 'session:drive',
      body: z.object({ mode: nextMode }),
      handle: ({ user, params, body }) =>
        policies.chooseNextMode(sessions.get(params.id), body.mode, authorOf(user)),
    }),
  ];
}
