import { buffer } from 'node:stream/consumers';
import { type ErrorBody, messageOf } from '@/lib/protocol/errors';
import { MAX_SCRIPT_ARCHIVE_BYTES, type ScriptEnd, scriptQuery } from '@/lib/protocol/scripts';
import { tailOf } from '@/lib/text/cut';
import type { Core, Feature } from '@/server/feature';
import type { SetupRuns } from '@/server/features/setup';
import { defineRoute } from '@/server/http/route';
import { archived } from '@/server/session/archived-workspace';
import { runScript } from './run-script';

const KEEP_ALIVE_MS = 15_000;
const NOTICE_CHARS = 2000;

/** Runs a caller's script in a session's workspace, as a task's test needs. */
export function scriptsFeature(services: Core & { setupRuns: SetupRuns }): Feature {
  const routes = [
    defineRoute('post', '/sessions/{id}/scripts', {
      summary:
        'End the turn and every process in the sandbox, then run a script from a tar archive in the workspace. ' +
        'The answer is blank lines while it runs, and then `{exitCode, timedOut, output}` or `{error}`',
      access: 'session:drive',
      query: scriptQuery,
      body: 'bytes',
      maxBodyBytes: MAX_SCRIPT_ARCHIVE_BYTES,
      response: 'bytes',
      async handle({ user, params, query, body, request }) {
        const archive = await buffer(body);
        const session = services.sessions.get(params.id);
        if (session.row.archivedAt) throw archived();

        async function run(): Promise<ScriptEnd> {
          await session.workspace.ready();
          await services.setupRuns.of(session).ensure();
          const end = await runScript(services, session, { ...query, archive }, request.signal);
          const how = end.timedOut ? 'ran out of time' : `ended with status ${end.exitCode ?? 'unknown'}`;
          const text =
            `${user.name} ran ${query.path}, which ${how}.\n${tailOf(end.output, NOTICE_CHARS)}`.trim();
          const level = end.exitCode === 0 ? 'info' : 'warning';
          if (!session.closed) session.log.notify(level, text, user.id);
          return end;
        }
        const failed = (error: unknown): ErrorBody => ({
          error: { code: 'script_not_run', message: messageOf(error) },
        });
        return keptAlive(run().catch(failed).finally(session.hold()));
      },
    }),
  ];
  return { routes };
}

/** Proxies and clients give up on an answer that is silent for minutes, and JSON may start with white space. */
function keptAlive(answer: Promise<object>): Response {
  let timer: NodeJS.Timeout | undefined;
  const text = new ReadableStream<string>({
    start(controller) {
      controller.enqueue('\n');
      timer = setInterval(() => controller.enqueue('\n'), KEEP_ALIVE_MS);
    },
    async pull(controller) {
      const value = await answer.finally(() => clearInterval(timer));
      controller.enqueue(JSON.stringify(value));
      controller.close();
    },
    cancel: () => clearInterval(timer),
  });
  const headers = { 'content-type': 'application/json', 'x-accel-buffering': 'no' };
  return new Response(text.pipeThrough(new TextEncoderStream()), { headers });
}
