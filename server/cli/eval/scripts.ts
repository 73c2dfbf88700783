// Files reach a session, and tests run in it, as a script with the files beside it.
import { buffer } from 'node:stream/consumers';
import { pack } from 'tar-stream';
import { z } from 'zod';
import { errorBody } from '@/lib/protocol/errors';
import { type ScriptEnd, type ScriptQuery, scriptEnd } from '@/lib/protocol/scripts';
import { patiently, request, type Server } from '@/server/cli/client/requests';

/** A file, a symbolic link, or with neither a folder. */
export interface Entry {
  path: string;
  content?: Buffer;
  executable?: boolean;
  target?: string;
}

/** For the upload, and for a sandbox whose image has to be built first. */
const START_LIMIT_MS = 30 * 60_000;

/** The commit lets the agent see its own changes with git. */
const FILL = `set -e
cp -RP "$(dirname "$0")/workspace/." .
git add --all
git -c user.name=Berth -c user.email=berth@localhost commit --quiet --allow-empty --message 'Start the task'
`;

function archiveOf(files: Entry[]): Promise<Buffer> {
  const archive = pack();
  for (const { path: name, content, executable, target } of files) {
    if (content) archive.entry({ name, mode: executable ? 0o755 : 0o644 }, content);
    else
      archive.entry(target ? { name, type: 'symlink', linkname: target } : { name, type: 'directory' }, '');
  }
  archive.finalize();
  return buffer(archive);
}

export async function runScript(
  server: Server,
  sessionId: string,
  { files, path, seconds }: ScriptQuery & { files: Entry[] },
  stop = new AbortController().signal,
): Promise<ScriptEnd> {
  const body = await archiveOf(files);
  const address = `/sessions/${sessionId}/scripts?${new URLSearchParams({ path, seconds: String(seconds) }).toString()}`;
  const answer = await patiently(server, () => {
    const signal = AbortSignal.any([stop, AbortSignal.timeout(START_LIMIT_MS + seconds * 1000)]);
    return request(server, 'POST', address, z.union([scriptEnd, errorBody]), { body, signal }).finally(() =>
      stop.throwIfAborted(),
    );
  });
  if ('error' in answer) throw new Error(`${path} could not be run: ${answer.error.message}`);
  return answer;
}

/** The paths of `workspace` start with `workspace`. */
export async function fillWorkspace(
  server: Server,
  sessionId: string,
  workspace: Entry[],
  stop?: AbortSignal,
): Promise<void> {
  const files = [...workspace, { path: 'copy-files.sh', content: Buffer.from(FILL) }];
  const end = await runScript(server, sessionId, { files, path: 'copy-files.sh', seconds: 600 }, stop);
  if (end.exitCode !== 0) throw new Error(`The task's files could not be copied: ${end.output.trim()}`);
}
