import { MAIN_AGENT } from '@/lib/protocol/events';
import { instructionsChange, sessionKnowledge, writtenInstructions } from '@/lib/protocol/knowledge';
import type { Database } from '@/server/db/database';
import type { Skills } from '@/server/features/skills';
import { defineRoute, type Route } from '@/server/http/route';
import { loadedInstructions } from './loaded';
import { changeWritten, readWritten } from './written';

export function knowledgeRoutes({ database, skills }: { database: Database; skills: Skills }): Route[] {
  return [
    defineRoute({
      method: 'get',
      path: '/instructions',
      summary: "The organisation's instructions, which every agent gets",
      access: 'user',
      response: writtenInstructions,
      handle: () => readWritten(database),
    }),
    defineRoute({
      method: 'put',
      path: '/instructions',
      summary: "Replace the organisation's instructions; running agents are told at their next step",
      description: '409 if `version` is stale.',
      access: 'admin',
      body: instructionsChange,
      response: writtenInstructions,
      handle: ({ user, body }) => changeWritten(database, body, user),
    }),
    defineRoute({
      method: 'get',
      path: '/users/{id}/instructions',
      summary: "A user's instructions, which the agents of their sessions get",
      access: 'self-or-admin',
      response: writtenInstructions,
      handle: ({ account }) => readWritten(database, account.id),
    }),
    defineRoute({
      method: 'put',
      path: '/users/{id}/instructions',
      summary: "Replace a user's instructions; running agents are told at their next step",
      access: 'self-or-admin',
      body: instructionsChange,
      response: writtenInstructions,
      handle: ({ user, account, body }) => changeWritten(database, body, user, account),
    }),
    defineRoute({
      method: 'get',
      path: '/sessions/{id}/knowledge',
      summary: "The instructions that a session's agent has, and the repository's skills and commands",
      access: 'session:view',
      response: sessionKnowledge,
      async handle({ session }) {
        const instructions = loadedInstructions(database, session.id, MAIN_AGENT);
        const started = instructions !== undefined;
        return { started, instructions: instructions ?? [], skills: await skills.overview(session) };
      },
    }),
  ];
}
