import { MAIN_AGENT } from '@/lib/protocol/events';
import { instructionsChange, sessionKnowledge, writtenInstructions } from '@/lib/protocol/knowledge';
import type { Core, Feature } from '@/server/feature';
import type { Skills } from '@/server/features/skills';
import { defineRoute } from '@/server/http/route';
import { instructions } from './instructions';
import { loadedInstructions } from './loaded';
import { changeWritten, readWritten } from './written';

export { instructionsIn } from './instruction';
export { INSTRUCTIONS_KIND } from './instructions';
export { inPrompt } from './loaded';

/** What the organisation, a user and a repository's files tell every agent. */
export function instructionsFeature({ database, agentFiles, skills }: Core & { skills: Skills }): Feature {
  const routes = [
    defineRoute('get', '/instructions', {
      summary: "The organisation's instructions, which every agent gets",
      access: 'user',
      response: writtenInstructions,
      handle: () => readWritten(database),
    }),
    defineRoute('put', '/instructions', {
      summary: "Replace the organisation's instructions; running agents are told at their next step",
      description: '409 if `version` is stale.',
      access: 'admin',
      body: instructionsChange,
      response: writtenInstructions,
      handle: ({ user, body }) => changeWritten(database, body, user),
    }),
    defineRoute('get', '/users/{id}/instructions', {
      summary: "A user's instructions, which the agents of their sessions get",
      access: 'self-or-admin',
      response: writtenInstructions,
      handle: ({ account }) => readWritten(database, account.id),
    }),
    defineRoute('put', '/users/{id}/instructions', {
      summary: "Replace a user's instructions; running agents are told at their next step",
      access: 'self-or-admin',
      body: instructionsChange,
      response: writtenInstructions,
      handle: ({ user, account, body }) => changeWritten(database, body, user, account),
    }),
    defineRoute('get', '/sessions/{id}/knowledge', {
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
  return { extensions: [instructions(database, agentFiles)], routes };
}
