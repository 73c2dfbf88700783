import { posix } from 'node:path';
import { z } from 'zod';
import { type Baseline, listChanges, readChange, revertChange, undoRevert } from '@/lib/executor/changes';
import {
  changeList,
  type ChangeScope,
  changeScope,
  changeTarget,
  fileVersions,
  revertDone,
  revertRequest,
} from '@/lib/protocol/changes';
import type { Checkpoint } from '@/lib/protocol/checkpoints';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import type { Core, Feature } from '@/server/feature';
import { type Checkpoints, listCheckpoints, requireFiles } from '@/server/features/checkpoints';
import { defineRoute } from '@/server/http/route';
import { newId } from '@/server/platform/ids';
import { notFound } from '@/server/platform/refusal';
import type { Session } from '@/server/session/session';

const scoped = { scope: changeScope.default('session') };

function tellAgent(session: Session, paths: string[], userId: string): void {
  session.noteEdits(
    paths.map((path) => posix.join(WORKSPACE, path)),
    userId,
  );
}

/** Lists and reverts what has changed in a session's workspace. */
export function changesFeature({
  database,
  sessions,
  checkpoints,
}: Core & { checkpoints: Checkpoints }): Feature {
  const lastTurn = (id: string): Checkpoint | undefined =>
    listCheckpoints(database, id).findLast(({ rewound }) => !rewound);

  /** Waits for a checkpoint or a rewind that is under way. */
  async function baselineOf(session: Session, scope: ChangeScope): Promise<Baseline> {
    await session.workspace.settled();
    const files = checkpoints.filesOf(session);
    const ownWork = { ...files.authorship, start: session.row.baseCommit };
    if (scope !== 'turn') return { ...ownWork, since: scope };
    const checkpoint = lastTurn(session.id);
    if (!checkpoint) throw notFound('turn');
    requireFiles(checkpoint);
    await files.bring(session.workspace, checkpoint);
    return { ...ownWork, checkpointId: checkpoint.id };
  }

  const routes = [
    defineRoute('get', '/sessions/{id}/changes', {
      summary: 'List the files that have changed',
      description:
        '`session` compares with the commit that the session began at, `turn` with the checkpoint before ' +
        "the latest message, and `uncommitted` with `HEAD`. Other people's merged work is never listed. " +
        'At most 3,000 files.',
      access: 'session:view',
      query: z.object(scoped),
      response: changeList,
      async handle({ params, query, request: { signal } }) {
        if (query.scope === 'turn' && !lastTurn(params.id)) return { files: [], total: 0 };
        const session = sessions.get(params.id);
        return session.workspace.call(
          listChanges,
          { baseline: await baselineOf(session, query.scope) },
          { signal },
        );
      },
    }),

    defineRoute('get', '/sessions/{id}/changes/file', {
      summary: 'A changed file, as it was and as it is',
      access: 'session:view',
      query: changeTarget.extend(scoped),
      response: fileVersions,
      async handle({ params, query: { scope, ...target }, request: { signal } }) {
        const session = sessions.get(params.id);
        return session.workspace.call(
          readChange,
          { ...target, baseline: await baselineOf(session, scope) },
          { signal },
        );
      },
    }),

    defineRoute('post', '/sessions/{id}/reverts', {
      summary: 'Revert a file or one hunk; 412 if either version is no longer the one named',
      description:
        'It changes only the files, of up to 100 MB, and never the index or a commit. The latest 50 ' +
        'reverts, up to 300 MB, can be undone.',
      access: 'session:drive',
      body: revertRequest.extend(scoped),
      response: revertDone,
      status: 201,
      async handle({ user, params, body: { scope, ...revert } }) {
        const session = sessions.get(params.id);
        const id = newId();
        await session.workspace.call(revertChange, {
          ...revert,
          id,
          baseline: await baselineOf(session, scope),
        });
        tellAgent(
          session,
          revert.oldPath && !revert.hunk ? [revert.path, revert.oldPath] : [revert.path],
          user.id,
        );
        return { id };
      },
    }),

    defineRoute('delete', '/sessions/{id}/reverts/{revertId}', {
      summary: 'Undo a revert; 412 if the file has changed since',
      access: 'session:drive',
      async handle({ user, params }) {
        const session = sessions.get(params.id);
        await session.workspace.settled();
        const { paths } = await session.workspace.call(undoRevert, { id: params.revertId });
        tellAgent(session, paths, user.id);
      },
    }),
  ];
  return { routes };
}
