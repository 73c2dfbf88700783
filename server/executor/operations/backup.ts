import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { pipeline } from 'node:stream/promises';
import { packFiles, unpackFiles } from '@/lib/executor/backup';
import { HOME, OperationFailure, STATE_FOLDER } from '@/lib/executor/operation';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { tailOf } from '@/lib/text/cut';
import { STORE } from '@/server/executor/checkpoints/git';
import { type Call, type Handler, handle } from '@/server/executor/handler';
import { IMAGE_PATH } from '@/server/executor/processes/service';

const COMPLAINT_CHARS = 2000;
const fromRoot = (...paths: string[]): string[] => paths.map((path) => path.slice(1));
const REPOSITORIES = fromRoot(`${WORKSPACE}/.git`, STORE);
const OBJECTS = REPOSITORIES.map((folder) => `${folder}/objects`);
const PASSING = fromRoot(`${STATE_FOLDER}/transit`, `${STATE_FOLDER}/authorities.pem`);
const excluding = (paths: string[]): string => paths.map((path) => `--exclude=${path}`).join(' ');

// An agent may be at work, and tar exits with 1 if a file changed. Git's objects go last, so that a commit which
// is made meanwhile is there if its ref is. The two mount points are not listed, since they may belong to root.
const PACK = `
if [ ! -d ${STATE_FOLDER} ] && [ -z "$(find ${WORKSPACE} -mindepth 1 ! -name lost+found -print -quit)" ]; then
  echo 'Its files are not on this engine. Use the BERTH_SANDBOX and DOCKER_HOST that the session ran with.' >&2
  exit 2
fi
pack() {
  tar --create --file=- --sparse --ignore-failed-read --anchored --no-wildcards \\
    --warning=no-file-{changed,removed,shrank,ignored} "$@" || [ $? = 1 ]
}
find ${fromRoot(WORKSPACE, HOME).join(' ')} -mindepth 1 -maxdepth 1 ! -name lost+found -print0 |
  pack ${excluding([...OBJECTS, ...PASSING])} --null --files-from=-
for folder in ${OBJECTS.join(' ')}; do [ ! -e "$folder" ] || pack "$folder"; done
`;

// An earlier try may have left files. A lock that was saved belongs to a git command that no longer runs.
const UNPACK = `
chmod -R u+rwX ${WORKSPACE} ${HOME} 2>/dev/null || true
find ${WORKSPACE} -mindepth 1 -name lost+found -prune -o -print0 -prune | xargs -0 rm -rf --
tar --extract --file=- --ignore-zeros --preserve-permissions --delay-directory-restore --warning=no-timestamp
find ${REPOSITORIES.join(' ')} -type f -name '*.lock' -delete 2>/dev/null || true
`;

/** The call's body is its input, and its output the reply's bytes. Gives what it complained of. */
async function run(script: string, call: Call<never>): Promise<string> {
  const child = spawn('bash', ['--norc', '-euo', 'pipefail', '-c', script], {
    cwd: '/',
    env: { PATH: IMAGE_PATH },
  });
  const closed = once(child, 'close');
  closed.catch(() => {});
  let complaint = '';
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    complaint = tailOf(complaint + text, COMPLAINT_CHARS);
  });
  // When the call is cancelled its pipes close, and that ends tar.
  const fed = pipeline(call.body, child.stdin).catch(() => {});
  for await (const bytes of child.stdout) await call.send(bytes);
  const [code] = await closed;
  if (code !== 0) throw new OperationFailure('failed', complaint.trim() || 'tar was ended.');
  await fed;
  call.signal.throwIfAborted();
  return complaint.trim();
}

export const backupHandlers: Handler[] = [
  handle(packFiles, async (_input, call) => ({ warnings: await run(PACK, call) })),
  handle(unpackFiles, async (_input, call) => {
    await run(UNPACK, call);
    return {};
  }),
];
