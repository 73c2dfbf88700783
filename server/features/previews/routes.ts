import { listPorts } from '@/lib/executor/tunnels';
import { portChange, previewTicket, sessionPorts, ticketRequest } from '@/lib/protocol/previews';
import { requirePort, rightsIn } from '@/server/auth/access';
import { savePort, shownPorts, showUnlessHidden } from '@/server/db/session-ports';
import type { Core } from '@/server/feature';
import { defineRoute, type Route } from '@/server/http/route';
import type { Previews } from './previews';

interface Dependencies extends Pick<Core, 'database' | 'auth' | 'sessions'> {
  previews: Previews;
}

export function previewRoutes({ database, auth, sessions, previews }: Dependencies): Route[] {
  return [
    defineRoute('get', '/sessions/{id}/ports', {
      summary: "List the ports that are open in a session's sandbox, without waking it",
      access: 'session:view',
      response: sessionPorts,
      async handle({ user, session, request }) {
        const { workspace } = sessions.get(session.id);
        const { drive } = rightsIn(database, user, session);
        const shown = shownPorts(database, session.id);
        if (workspace.state.phase !== 'running') return { ports: [], shown };
        const { ports } = await workspace.call(listPorts, {}, { passive: true, signal: request.signal });
        return { ports: ports.filter(({ port }) => drive || shown.includes(port)), shown };
      },
    }),
    defineRoute('patch', '/sessions/{id}/ports', {
      summary: 'Show a port to those who can only view the session, or hide it and cut their connections',
      access: 'session:drive',
      body: portChange,
      handle({ session, body }) {
        savePort(database, { sessionId: session.id, ...body });
        auth.changes.announce();
      },
    }),
    defineRoute('post', '/sessions/{id}/previews', {
      summary: 'Get a ticket to the preview of a port',
      description:
        'The URL trades its ticket for a cookie of that one origin, good for 12 hours. Every request then ' +
        'checks the sign-in or token behind it, and the right to open the port.',
      access: 'session:view',
      body: ticketRequest,
      response: previewTicket,
      status: 201,
      async handle({ user, session, body: { port, path, show }, request }) {
        const target = { sessionId: session.id, port };
        requirePort(database, user, session.id, port);
        const ticket = await previews.ticketTo(target, path, request.headers);
        // A viewer has come this far only for a port that is shown already.
        if (show) showUnlessHidden(database, target);
        return ticket;
      },
    }),
  ];
}
