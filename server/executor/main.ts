import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFile, writeFile } from 'node:fs/promises';
import { createServer, Socket } from 'node:net';
import { parseArgs } from 'node:util';
import { REMOVE_LOCKS } from '@/lib/executor/git-locks';
import { EXECUTOR_SOCKET, OOM_SCORE_ADJ } from '@/lib/executor/runtime';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { furnishHome } from './home';
import { handlers } from './operations';
import { createExecutor } from './serve';

// An agent that ends its stray programs with `pkill node` should not end the executor.
process.title = 'berth-executor';
// Node would open its inspector, through which any program in the sandbox could rewrite the executor's answers.
process.on('SIGUSR1', () => {});

// Only upwards: Kubernetes gives a higher one. Some runtimes have no such file.
const SCORE_FILE = '/proc/self/oom_score_adj';
await readFile(SCORE_FILE, 'utf8')
  .then((score) => writeFile(SCORE_FILE, `${Math.max(Number(score), OOM_SCORE_ADJ)}`))
  .catch(() => {});

furnishHome();
// The sandbox has just started, and whatever ended the last one may have killed a git.
spawnSync('bash', ['-c', REMOVE_LOCKS], { cwd: WORKSPACE, stdio: 'ignore' });
const serve = createExecutor(handlers);
const { fd } = parseArgs({ options: { fd: { type: 'string' } } }).values;

if (fd) {
  // One inherited connection: the sandbox lives as long as it does.
  serve(new Socket({ fd: Number(fd) }).on('close', () => process.exit(0)));
} else {
  await once(createServer(serve).listen(EXECUTOR_SOCKET), 'listening');
}

// From here on, a fault in one operation is no reason to end every job in the sandbox.
process.on('uncaughtException', (error) => console.error(error));
