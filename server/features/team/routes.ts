import { z } from 'zod';
import { authorOf } from '@/lib/protocol/accounts';
import { acceptedMessage } from '@/lib/protocol/commands';
import { LEAD, mailPage, newTask, task, taskList, type Teammate, teamState } from '@/lib/protocol/team';
import { listTasks } from '@/server/db/team';
import type { Core } from '@/server/feature';
import { requireMessageSize } from '@/server/http/input';
import { defineRoute, type Route } from '@/server/http/route';
import { notFound } from '@/server/platform/refusal';
import { withLinks } from './board';
import { mailEvents } from './queries';
import type { Team } from './team';
import type { Teams } from './teams';

const MAIL_PER_PAGE = 100;

export function teamRoutes(services: Pick<Core, 'database' | 'sessions'> & { teams: Teams }): Route[] {
  const { database, sessions, teams } = services;
  const teamOf = (id: string): Team => teams.of(sessions.get(id));

  function teammateOf({ id, name }: { id: string; name: string }): Teammate {
    const teammate = teamOf(id).roster.byName(name);
    if (!teammate) throw notFound('teammate');
    return teammate;
  }

  return [
    defineRoute('get', '/sessions/{id}/tasks', {
      summary: "List the tasks on a team's board, oldest first",
      access: 'session:view',
      response: taskList,
      handle: ({ session }) => ({ tasks: withLinks(listTasks(database, session.id)) }),
    }),
    defineRoute('post', '/sessions/{id}/tasks', {
      summary: 'Add a task, which an idle teammate will claim',
      description: 'A cycle is refused, and a board holds 500 tasks.',
      access: 'session:drive',
      body: newTask,
      response: task,
      status: 201,
      handle: ({ session, user, body }) => teamOf(session.id).addTask(body, user.id),
    }),
    defineRoute('get', '/sessions/{id}/team', {
      summary: "Each teammate's status, task and cost",
      access: 'session:view',
      response: teamState,
      handle: ({ session }) => teamOf(session.id).state(),
    }),
    defineRoute('get', '/sessions/{id}/team/mail', {
      summary: "The mail between a team's agents, newest first, once for each recipient",
      access: 'session:view',
      query: z.object({ before: z.coerce.number().int().min(0).optional() }),
      response: mailPage,
      handle({ session, query }) {
        const { roster } = teamOf(session.id);
        const found = mailEvents(database, session.id, query, MAIL_PER_PAGE + 1);
        const mail = found
          .slice(0, MAIL_PER_PAGE)
          .flatMap(({ seq, at, agentId, text, mail: head }) =>
            head ? [{ ...head, seq, at, text, recipient: roster.byId(agentId)?.name ?? LEAD }] : [],
          );
        return { mail, more: found.length > MAIL_PER_PAGE };
      },
    }),
    defineRoute('post', '/sessions/{id}/teammates/{name}/messages', {
      summary: 'Send a teammate a message; one that has shut down comes back for it',
      access: 'session:drive',
      needsRoom: true,
      body: z.object({
        text: z.string().refine((text) => text.trim() !== '', 'A message needs some text'),
        id: z.string().min(1).max(200).optional().describe('The same id twice is one message'),
      }),
      response: acceptedMessage,
      status: 202,
      handle({ params, user, body }) {
        requireMessageSize(body.text);
        return { id: teamOf(params.id).tell(teammateOf(params), body, authorOf(user)) };
      },
    }),
    defineRoute('post', '/sessions/{id}/teammates/{name}/stop', {
      summary: 'Stop one teammate and shut it down; its task goes back on the board',
      access: 'session:drive',
      response: teamState,
      async handle({ params, user }) {
        await teamOf(params.id).stop(teammateOf(params), user);
        return teamOf(params.id).state();
      },
    }),
  ];
}
