import { job, jobList, jobOutput } from '@/lib/protocol/jobs';
import { defineRoute, type Route } from '@/server/http/route';
import { notFound } from '@/server/platform/refusal';
import type { Sessions } from '@/server/session/sessions';
import { type LoggedJob, shown } from './job-log';
import type { Jobs } from './jobs';
import type { SessionJobs } from './session-jobs';

export function jobRoutes({ sessions, jobs }: { sessions: Sessions; jobs: Jobs }): Route[] {
  function find({ id, jobId }: { id: string; jobId: string }): [SessionJobs, LoggedJob] {
    const ofSession = jobs.of(sessions.get(id));
    const found = ofSession.all.get(jobId);
    if (!found) throw notFound('job');
    return [ofSession, found];
  }

  return [
    defineRoute('get', '/sessions/{id}/jobs', {
      summary: "List a session's background jobs, oldest first",
      access: 'session:view',
      response: jobList,
      handle: ({ params }) => ({ jobs: [...jobs.of(sessions.get(params.id)).all.values()].map(shown) }),
    }),
    defineRoute('get', '/sessions/{id}/jobs/{jobId}/output', {
      summary: "The end of a job's output",
      access: 'session:view',
      response: jobOutput,
      async handle({ params }) {
        const [ofSession, found] = find(params);
        return { output: await ofSession.read(found, false) };
      },
    }),
    defineRoute('post', '/sessions/{id}/jobs/{jobId}/stop', {
      summary: 'Stop a job; the answer comes once it has ended',
      access: 'session:drive',
      response: job,
      async handle({ params }) {
        const [ofSession, found] = find(params);
        await ofSession.stop(found, 'person');
        return shown(found);
      },
    }),
  ];
}
