import { trustedContent } from '@/server/db/schema/permissions';
import { onWrite } from '@/server/db/writes';
import type { Core, SharedFeature } from '@/server/feature';
import type { Jobs } from '@/server/features/jobs';
import { needsSetup, type ProjectSetups, projectSetups, type SetupRuns } from '@/server/features/setup';
import { serviceRoutes } from './routes';
import { Services } from './services';
import type { ServicesContext } from './session-services';

export type { Services } from './services';

/** The containers beside each session's sandbox, such as its database. */
export function servicesFeature(
  core: Core & { setups: ProjectSetups; setupRuns: SetupRuns; jobs: Jobs },
): SharedFeature<Services> {
  const { setups, setupRuns, sandboxes } = core;

  const declaredBy: ServicesContext['declaredBy'] = async (projectId) => {
    const { services, inForce } = await setups.of(projectId);
    const sources = inForce.services?.map(({ source }) => source) ?? [undefined];
    return {
      services,
      files: sources.every((source) => source !== undefined) ? [...new Set(sources)] : undefined,
      limits: inForce.limits,
      quotaMb: core.settings.workspaceMb,
      registries: services.length > 0 ? (await setups.specOf(projectId)).registries : undefined,
      checkImage: async (name) => sandboxes.images?.checkRegistry(name),
    };
  };

  const announce = core.live.announcer('/sessions/{id}/services');
  // An open page then asks again, which starts what is new.
  for (const { projectId } of [projectSetups, trustedContent])
    onWrite(core.database, projectId, () => announce());
  const track: ServicesContext['track'] = (session) => core.jobs.of(session).track();
  const services = new Services({ ...core, declaredBy, announce, track, needsThem: needsSetup });
  setupRuns.waitFor((session, signal) => services.of(session).awaitStart(signal));
  return { service: services, extensions: [services], routes: serviceRoutes({ ...core, services }) };
}
