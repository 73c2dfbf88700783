import type { Core, SharedFeature } from '@/server/feature';
import { Jobs } from './jobs';
import { jobRoutes } from './routes';

export { type Followed, jobTools } from './job-tools';
export type { Jobs } from './jobs';
export { readOutput, watchProcess } from './session-jobs';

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
