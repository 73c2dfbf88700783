import { Jobs } from '@/server/extensions/jobs/jobs';
import type { Core, SharedFeature } from '@/server/feature';
import { jobRoutes } from '@/server/http/routes/jobs';

/** Commands that run in the background. */
export function jobsFeature(core: Core): SharedFeature<Jobs> {
  const jobs = new Jobs(core);
  return {
    service: jobs,
    extensions: [jobs],
    routes: jobRoutes({ ...core, jobs }),
    resume: () => jobs.resume(core.sessions),
  };
}
