// Copy-on-write on bubblewrap. Two overlays of the same folders would not see each other's changes, so one small
// process holds a sandbox's mounts, and both scopes start in its namespace.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, readdir, readlink, rm, symlink } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Scope } from '@/lib/protocol/sandbox';
import { logger } from '@/server/platform/logger';
import type { Layers } from '@/server/sandbox/backend';
import { OutputTail } from '@/server/sandbox/output-tail';
import { SandboxError } from '@/server/sandbox/sandbox';
import { removeFiles } from './files';
import { becomeUser, layeredUser } from './user';

const PARTS = ['workspace', 'home'];
/** In a layered sandbox's folder, a link to its origin's. */
const ORIGIN = 'origin';
const env = { PATH: process.env.PATH };

interface Mounts {
  /** Put before a command, it runs that where the mounts are. */
  prefix: string[];
  scopes: Set<Scope>;
  release(): Promise<unknown>;
}

export class BubblewrapLayers implements Layers {
  readonly #mounts = new Map<string, Mounts>();
  readonly #turns = new Map<string, LimitFunction>();
  /** Before 0.10 bubblewrap has no overlays, and a kernel or a file system may refuse them. */
  #proven = false;

  constructor(private readonly root: string) {}

  async add(id: string, origin: string): Promise<boolean> {
    const folder = join(this.root, id);
    if (existsSync(folder) || !existsSync(join(this.root, origin))) return false;
    try {
      await mkdir(folder);
      for (const part of PARTS) await mkdir(join(folder, part));
      await symlink(join('..', origin), join(folder, ORIGIN));
      // Unmounting flushes the whole disk, so it is not tried for each sandbox.
      if (!this.#proven) await this.#try(id, origin);
      this.#proven = true;
      return true;
    } catch (error) {
      logger.warn({ err: error }, 'bubblewrap made no overlay, so the files are copied');
      await removeFiles(folder);
      return false;
    }
  }

  async restOn(origin: string): Promise<boolean> {
    const ids = existsSync(this.root) ? await readdir(this.root) : [];
    return (await Promise.all(ids.map((id) => this.originOf(id)))).includes(origin);
  }

  originOf(id: string): Promise<string | undefined> {
    return readlink(join(this.root, id, ORIGIN)).then(basename, () => undefined);
  }

  /** A workspace that has lost its own files must be found empty, so that it is brought back. */
  async detachIfLost(id: string): Promise<void> {
    if (!existsSync(join(this.root, id, 'workspace'))) await rm(join(this.root, id, ORIGIN), { force: true });
  }

  /** Gives what must stand before the scope's command, which is nothing unless the sandbox is layered. */
  async enter(id: string, scope: Scope): Promise<string[]> {
    if ((await this.originOf(id)) === undefined) return [];
    const inTurn = this.#turns.get(id) ?? pLimit(1);
    this.#turns.set(id, inTurn);
    return inTurn(async () => {
      const mounts = this.#mounts.get(id) ?? (await this.#mount(id));
      mounts.scopes.add(scope);
      return mounts.prefix;
    });
  }

  async leave(id: string, scope: Scope): Promise<void> {
    await this.#turns.get(id)?.(async () => {
      const mounts = this.#mounts.get(id);
      if (mounts?.scopes.delete(scope) && mounts.scopes.size === 0) await mounts.release();
    });
  }

  async #try(id: string, origin: string): Promise<void> {
    const [program = '', ...args] = await this.enter(id, 'writable');
    const command = [
      'bwrap',
      '--dev-bind',
      '/',
      '/',
      '--chdir',
      '/',
      ...becomeUser(layeredUser(origin)),
      'true',
    ];
    await promisify(execFile)(program, [...args, ...command], { env }).finally(() =>
      this.leave(id, 'writable'),
    );
  }

  /** Each overlay covers the folder that takes its changes, so the sandbox's paths are the usual ones. */
  async #mount(id: string): Promise<Mounts> {
    const folder = join(this.root, id);
    const origin = join(this.root, (await this.originOf(id)) ?? '');
    const options = ['--die-with-parent', '--dev-bind', '/', '/'];
    for (const part of PARTS) {
      const [lower, upper, work] = [join(origin, part), join(folder, part), join(folder, `${part}-work`)];
      // If somebody has deleted the origin, the session's own files must still open.
      for (const path of [lower, work]) await mkdir(path, { recursive: true });
      options.push('--overlay-src', lower, '--overlay', upper, work, upper);
    }
    const child = spawn('bwrap', [...options, 'sh', '-c', 'echo $$; exec cat'], { env });
    const tail = new OutputTail();
    child.stderr.on('data', (chunk: Buffer) => tail.write(chunk));
    const closed = once(child, 'close').finally(() => this.#mounts.delete(id));
    const [pid] = await Promise.race([once(child.stdout, 'data'), closed.then(() => [])]);
    if (!pid) throw new SandboxError(tail.after('Its prepared workspace could not be mounted.'));

    const asUser = process.getuid?.() === 0 ? [] : ['--user', '--preserve-credentials'];
    const mounts = {
      prefix: ['nsenter', `--target=${Number(pid)}`, '--mount', ...asUser],
      scopes: new Set<Scope>(),
      release() {
        child.stdin.destroy();
        return closed;
      },
    };
    this.#mounts.set(id, mounts);
    return mounts;
  }
}
