import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Duplex, Writable } from 'node:stream';
import { setTimeout } from 'node:timers/promises';
import { promisify } from 'node:util';
import { runCommand } from '@/lib/executor/commands';
import { messageOf } from '@/lib/protocol/errors';
import type { Scope } from '@/lib/protocol/sandbox';
import { type Backend, type Channel, NotPrepared } from '@/server/sandbox/backend';
import { Connection } from '@/server/sandbox/connection';
import { OutputTail } from '@/server/sandbox/output-tail';
import { PROBE, type Program, programsIn } from '@/server/sandbox/programs';
import { packagedRipgrep, readProgram } from '@/server/sandbox/runtime-files';
import { SandboxError } from '@/server/sandbox/sandbox';
import { eagerStream } from '@/server/sandbox/streams';
import { executorCommand, type Host, wallOptions } from './command-line';
import { layOutFiles, removeFiles } from './files';
import { BubblewrapLayers } from './layers';
import { layeredUser, sandboxUser } from './user';

const STREAM_FD = 3;
const OPTIONS_FD = 4;
const EXIT_WAIT_MS = 2000;
/** No sandbox id starts with a dot. */
const TRIAL = '.trial';

const LACKS = [
  'No limit on memory or CPU, whatever a project sets: one session can slow down the whole server.',
  'No filter on system calls.',
  "No image, not even a project's own: sessions use the programs installed on the server, and can read the server's /usr.",
  'Running programs end when the server stops.',
];
const APPARMOR_SWITCH = '/proc/sys/kernel/apparmor_restrict_unprivileged_userns';
/** Ubuntu's own profile. It gives the right to bubblewrap alone, and not to what runs inside. */
const APPARMOR_STEP = [
  'sudo apt-get install -y apparmor-profiles',
  'sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/',
  'sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict',
].join(' && ');

/** Sandboxes as child processes of the server, with their files under `root`. They cannot see `secrets`. */
export function bubblewrapBackend(root: string, secrets: string[]): Backend {
  const running = new Map<string, { child: ChildProcess; exited: Promise<string> }>();
  let prepared: { host: Host; executor: Buffer } | undefined;
  let programs: Program[] | undefined;
  const layers = new BubblewrapLayers(root);

  async function start(id: string, scope: Scope): Promise<Channel> {
    if (!prepared) throw new NotPrepared();
    await stop(id, scope);
    await layers.detachIfLost(id);
    const origin = await layers.originOf(id);
    const user = origin === undefined ? sandboxUser(id) : layeredUser(origin);
    await layOutFiles(join(root, id), scope, user, prepared.executor);

    // The options travel through a pipe, which keeps the server's paths out of the process list inside.
    const command = ['bwrap', '--args', `${OPTIONS_FD}`, ...executorCommand(user, STREAM_FD)];
    const [program = '', ...args] = [...(await layers.enter(id, scope)), ...command];
    const child = spawn(program, args, {
      env: { PATH: process.env.PATH },
      stdio: ['ignore', 'ignore', 'pipe', 'pipe', 'pipe'],
    });
    const tail = new OutputTail();
    child.stderr?.on('data', (chunk: Buffer) => tail.write(chunk));
    const exited = new Promise<string>((resolve) => {
      child.on('error', (error) => resolve(`bubblewrap did not run: ${error.message}`));
      child.on('close', (code, signal) => {
        resolve(tail.after(signal ? `It was ended by ${signal}.` : `It exited with code ${code}.`));
      });
    });
    running.set(`${id}/${scope}`, { child, exited });
    void exited.then(() => layers.leave(id, scope));

    const [socket, options] = [child.stdio[STREAM_FD], child.stdio[OPTIONS_FD]];
    if (!(socket instanceof Duplex && options instanceof Writable)) throw new SandboxError(await exited);
    // If bubblewrap exits before it has read them, its exit tells why.
    options.on('error', () => {});
    options.end(`${wallOptions(prepared.host, join(root, id), scope, user).join('\0')}\0`);
    const { stream, receive } = eagerStream(socket);
    socket.on('data', receive);
    const gaveUp = () => setTimeout(EXIT_WAIT_MS, 'Its connection closed.', { ref: false });
    return { stream, postMortem: async (suspected) => suspected ?? Promise.race([exited, gaveUp()]) };
  }

  async function stop(id: string, scope: Scope): Promise<void> {
    const sandbox = running.get(`${id}/${scope}`);
    if (sandbox) {
      // Everything inside dies with it.
      sandbox.child.kill('SIGKILL');
      for (const pipe of sandbox.child.stdio.slice(STREAM_FD)) pipe?.destroy();
      await sandbox.exited;
      running.delete(`${id}/${scope}`);
    }
    await layers.leave(id, scope);
  }

  async function remove(id: string, { keepFiles }: { keepFiles: boolean }): Promise<void> {
    await Promise.all([stop(id, 'writable'), stop(id, 'read-only')]);
    if (!keepFiles) await removeFiles(join(root, id));
  }

  return {
    name: 'bubblewrap',
    lacks: LACKS,
    // Compiled packages fit one version of Node, and the server's is the sandboxes' too.
    defaultImage: process.version,
    layers,
    get programs() {
      return programs;
    },
    async prepare() {
      prepared = { host: { ...(await inspectHost()), secrets }, executor: await readProgram('executor.mjs') };
      try {
        const trial = await Connection.open(await start(TRIAL, 'writable'));
        const probing = trial.call(runCommand, { id: TRIAL, command: PROBE, cwd: '/' }, {});
        programs = programsIn((await probing.finally(() => trial.close('The trial is over.'))).output);
      } catch (error) {
        throw new SandboxError(
          'bubblewrap cannot make a sandbox on this machine; it needs the right to create namespaces. ' +
            `${await namespaceRemedy()}\n${messageOf(error)}`,
        );
      } finally {
        await remove(TRIAL, { keepFiles: false });
      }
    },
    start,
    stop,
    remove,
    // Nothing outlives the server, so there is never anything to adopt or reap.
    list: async () => [],
  };
}

async function inspectHost(): Promise<Omit<Host, 'secrets'>> {
  const { stdout: help } = await promisify(execFile)('bwrap', ['--help']).catch(() => {
    throw new SandboxError(
      'Sessions need Docker or bubblewrap. Start Docker, or on Debian or Ubuntu run: sudo apt-get install -y bubblewrap',
    );
  });
  const ripgrep = packagedRipgrep(process.arch);
  if (!ripgrep) throw new SandboxError('ripgrep is missing. Run npm install again, without --omit=optional.');
  return { node: process.execPath, ripgrep, sizesTmpfs: help.includes('--size') };
}

/** What to do on this machine when bubblewrap may not create namespaces. */
export async function namespaceRemedy(apparmorSwitch = APPARMOR_SWITCH): Promise<string> {
  const restricted = (await readFile(apparmorSwitch, 'utf8').catch(() => '')).trim() === '1';
  return restricted
    ? `AppArmor withholds that here, as on Ubuntu 24.04. Start Docker, or run: ${APPARMOR_STEP}`
    : 'Allow that, or start Docker.';
}
