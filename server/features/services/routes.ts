import { serviceList, serviceLog } from '@/lib/protocol/services';
import { defineRoute, type Route } from '@/server/http/route';
import type { Sessions } from '@/server/session/sessions';
import type { Services } from './services';
import type { SessionServices } from './session-services';

const AFTERWARDS =
  'It wakes the sandbox, and answers once the service is starting. On Kubernetes the whole sandbox starts again.';

export function serviceRoutes({ sessions, services }: { sessions: Sessions; services: Services }): Route[] {
  const of = (id: string): SessionServices => services.of(sessions.get(id));

  return [
    defineRoute('get', '/sessions/{id}/services', {
      summary: "List a session's services, with their health",
      description: 'It does not wake the sandbox.',
      access: 'session:view',
      response: serviceList,
      handle: ({ params }) => of(params.id).describe(),
    }),
    defineRoute('get', '/sessions/{id}/services/{name}/log', {
      summary: "The last 500 lines of a service's output",
      access: 'session:view',
      response: serviceLog,
      handle: async ({ params }) => ({ log: await of(params.id).log(params.name) }),
    }),
    defineRoute('post', '/sessions/{id}/services/{name}/restart', {
      summary: 'Start a service again, with its data',
      description: AFTERWARDS,
      access: 'session:drive',
      response: serviceList,
      async handle({ params }) {
        await of(params.id).restart(params.name, { erase: false });
        return of(params.id).describe();
      },
    }),
    defineRoute('post', '/sessions/{id}/services/{name}/reset', {
      summary: "Delete a service's data, and start it again",
      description: `Services that share a volume with it are reset too. ${AFTERWARDS}`,
      access: 'session:drive',
      response: serviceList,
      async handle({ params }) {
        await of(params.id).restart(params.name, { erase: true });
        return of(params.id).describe();
      },
    }),
  ];
}
