import { PassThrough } from 'node:stream';
import { packFiles, unpackFiles } from '@/lib/executor/backup';
import { runCommand } from '@/lib/executor/commands';
import { HOME, OperationFailure, STATE_FOLDER } from '@/lib/executor/operation';
import { messageOf } from '@/lib/protocol/errors';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { newId } from '@/server/platform/ids';
import type { Executor } from './sandbox';
import type { Sandboxes } from './sandboxes';

const LIMIT_MS = 30 * 60_000;
/** While it is there, the sandbox holds nothing but a part of a copy. */
export const COPYING_MARK = `${STATE_FOLDER}/copying`;

const BEGIN = `
[ -e ${COPYING_MARK} ] || [ -z "$(ls -A | grep -vx lost+found)" ] || exit 1
mkdir -p ${STATE_FOLDER} && touch ${COPYING_MARK}
`;

const DISCARD = `
chmod -R u+rwX . ${HOME}
find . ${HOME} -mindepth 1 -maxdepth 1 ! -name lost+found ! -path ${HOME}/.config ! -path ${STATE_FOLDER} -exec rm -rf {} +
rm -rf ${STATE_FOLDER}
`;

/** The origin's files are missing or damaged, so no other copy will succeed. */
export class OriginLost extends Error {}

/**
 * Gives a sandbox a private copy of the workspace and the home folder of one that no longer runs: copy-on-write where
 * that can be had, and otherwise file by file. One that has files of its own stays as it is.
 */
export async function copyFiles(sandboxes: Sandboxes, origin: string, id: string): Promise<void> {
  if (await sandboxes.layer(id, origin)) return;
  const target = sandboxes.get(id);
  if (!(await succeeds(target, BEGIN))) return;
  try {
    await stream(sandboxes.get(origin, 'read-only'), target);
  } catch (error) {
    await succeeds(target, DISCARD);
    throw error;
  }
  await succeeds(target, `rm ${COPYING_MARK}`);
}

async function succeeds(sandbox: Executor, command: string): Promise<boolean> {
  return (await sandbox.call(runCommand, { id: newId(), command, cwd: WORKSPACE })).exitCode === 0;
}

async function stream(source: Executor, target: Executor): Promise<void> {
  const pipe = new PassThrough();
  const failure = new AbortController();
  const signal = AbortSignal.any([failure.signal, AbortSignal.timeout(LIMIT_MS)]);
  const pack = async (): Promise<void> => {
    try {
      await source.call(packFiles, {}, { pipeTo: pipe, signal });
      pipe.end();
    } catch (error) {
      const lost = error instanceof OperationFailure;
      failure.abort(lost ? new OriginLost(`Its files could not be read. ${messageOf(error)}`) : error);
    }
  };
  const unpack = target
    .call(unpackFiles, {}, { body: pipe, signal })
    .catch((error: unknown) => failure.abort(error));
  await Promise.all([pack(), unpack]);
  pipe.destroy();
  failure.signal.throwIfAborted();
}
