import { jobOutput } from '@/lib/protocol/jobs';
import { sessionStart, startName } from '@/lib/protocol/start';
import type { Feature } from '@/server/feature';
import { defineRoute } from '@/server/http/route';
import { notFound } from '@/server/platform/refusal';
import type { Session } from '@/server/session/session';
import { contributeStart } from './agents';
import { SessionStart, type StartServices } from './session-start';

/** The commands that bring a project's application up with each sandbox. */
export function startFeature(services: StartServices): Feature {
  const bySession = new WeakMap<Session, SessionStart>();
  const announce = services.live.announcer('/sessions/{id}/start');
  const announceToProject = services.live.announcer('/sessions/{id}/start', 'project:view');
  services.setups.onSave(async (projectId) => announceToProject(projectId));

  function of(session: Session): SessionStart {
    const start = bySession.get(session) ?? new SessionStart(session, services, () => announce(session.id));
    bySession.set(session, start);
    return start;
  }

  async function having(sessionId: string, name: string): Promise<SessionStart> {
    const start = of(services.sessions.get(sessionId));
    if (!(await start.find(name))) throw notFound('start command');
    return start;
  }

  return {
    extensions: [
      {
        name: 'start-commands',
        stage: 'project',
        needsTrust: true,
        attach: (session) => of(session).attach(),
        contribute: (place) => contributeStart(place, of(place.session), services.jobs),
      },
    ],
    routes: [
      defineRoute('get', '/sessions/{id}/start', {
        summary: "List a session's start commands and their state, without waking its sandbox",
        access: 'session:view',
        response: sessionStart,
        handle: async ({ params }) => ({ commands: await of(services.sessions.get(params.id)).describe() }),
      }),
      defineRoute('get', '/sessions/{id}/start/output', {
        summary: "The end of a start command's output",
        access: 'session:view',
        query: startName,
        response: jobOutput,
        handle: async ({ params, query: { name } }) => ({
          output: await (await having(params.id, name)).read(name, false),
        }),
      }),
      defineRoute('post', '/sessions/{id}/start/restart', {
        summary: 'Start a start command anew, as the project has it now',
        description: 'It wakes the sandbox. The command then runs even if a service has failed.',
        access: 'session:drive',
        body: startName,
        status: 202,
        handle: ({ params, body }) => of(services.sessions.get(params.id)).restart(body.name),
      }),
      defineRoute('post', '/sessions/{id}/start/stop', {
        summary: 'Stop a start command until it or the sandbox is restarted',
        access: 'session:drive',
        body: startName,
        handle: async ({ params, body: { name } }) => (await having(params.id, name)).stop(name),
      }),
    ],
  };
}
