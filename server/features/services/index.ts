import type { Core, SharedFeature } from '@/server/feature';
import { needsSetup, type ProjectSetups, type SetupRuns } from '@/server/features/setup';
import type { LiveRoutes } from '@/server/http/socket/live-routes';
import type { WantedServices } from '@/server/sandbox/service-supervisor';
import { serviceRoutes } from './routes';
import { Services } from './services';

export type { Services } from './services';

/** The containers beside each session's sandbox, such as its database. */
export function servicesFeature(
  core: Core & { live: LiveRoutes; setups: ProjectSetups; setupRuns: SetupRuns },
): SharedFeature<Services> {
  const { setups, setupRuns, sandboxes } = core;

  async function declaredBy(projectId: string): Promise<WantedServices> {
    const { services, inForce } = await setups.of(projectId);
    return {
      services,
      limits: inForce.limits,
      registries: services.length > 0 ? (await setups.specOf(projectId)).registries : undefined,
      checkImage: async (name) => sandboxes.images?.checkRegistry(name),
    };
  }

  const announce = core.live.announcer('/sessions/{id}/services');
  const services = new Services({ ...core, declaredBy, announce, needsThem: needsSetup });
  setupRuns.waitFor((session, signal) => services.of(session).awaitStart(signal));
  return { service: services, extensions: [services], routes: serviceRoutes({ ...core, services }) };
}
