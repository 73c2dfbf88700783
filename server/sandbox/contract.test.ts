import { createHash, randomBytes } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { BACKENDS, testSandboxes } from '@/e2e/support/sandboxes';
import { shell } from '@/e2e/support/shell';
import { until } from '@/e2e/support/until';
import { runCommand, stopAgentProcesses } from '@/lib/executor/commands';
import { readFile, writeFile } from '@/lib/executor/files';
import { OperationFailure } from '@/lib/executor/operation';
import { copyFiles } from './copy-files';
import { SandboxError } from './sandbox';

const IMAGE_BUILD_MS = 900_000;

describe.each(BACKENDS)('%s', (backend) => {
  let sandboxes;
  const hasImage = backend !== 'bubblewrap';
  const main = () => sandboxes.get('main');
  const sh = (command, options) => shell(main(), command, options);
  const stopped = () => until('the sandbox to stop', () => main().state.phase === 'stopped');

  /** Starts a command that never ends, and resolves once it runs. */
  async function sleeping(options) {
    let started = false;
    const outcome = sh('echo started; sleep 4242', { ...options, onProgress: () => (started = true) }).catch(
      (e) => e,
    );
    await until('the command to start', () => started);
    return { outcome };
  }
  const sleeperGone = () =>
    until('the command to end', async () => (await sh('pgrep -cx sleep || true')) === '0');

  beforeAll(async () => {
    vi.stubEnv('SERVER_ONLY', 'a secret');
    sandboxes = await testSandboxes(backend);
    await sh('true');
  }, IMAGE_BUILD_MS);
  afterAll(() => sandboxes.close());

  describe('a copy of a prepared workspace', () => {
    const on = (id, command, scope) => shell(sandboxes.get(id, scope), command);
    const ALL = 'cat packages/one/index packages/two/index link ~/cache';
    const isLayered = backend !== 'kubernetes';

    beforeAll(async () => {
      await on(
        'origin',
        'mkdir -p packages/{one,two}; echo 1 > packages/one/index; echo 2 > packages/two/index',
      );
      await on('origin', 'ln -s packages/one/index link; echo cached > ~/cache; install /dev/null tool');
      await sandboxes.remove('origin', { keepFiles: true });
      await copyFiles(sandboxes, 'origin', 'first');
    });
    afterAll(async () => {
      for (const id of ['first', 'second', 'plain', 'origin']) await sandboxes.remove(id);
    });

    test('has its files and its home folder, and both scopes see a change at once', async () => {
      expect(await on('first', `set -e; test -x tool; ${ALL}`)).toBe('1\n2\n1\ncached');
      expect(await on('first', `set -e; test ! -e new; ${ALL}`, 'read-only')).toBe('1\n2\n1\ncached');
      await on(
        'first',
        'echo own > packages/one/index; mv packages/two packages/moved; echo new > new; rm ~/cache',
      );
      const seen = await on(
        'first',
        'cat link new; ls packages ~/cache 2>&1; touch x 2>&1 || true',
        'read-only',
      );
      expect(seen).toMatch(/^own\nnew\n.*No such file.*\npackages:\nmoved\none\n.*Read-only file system$/);
      await sandboxes.get('first', 'read-only').stop('Enough.');
    });

    test('keeps its changes over a restart and a second copying, and no other copy gets them', async () => {
      await sandboxes.get('first').stop('Enough.');
      await sandboxes.restart();
      await copyFiles(sandboxes, 'origin', 'first');
      expect(await on('first', 'cat link packages/moved/index')).toBe('own\n2');
      await copyFiles(sandboxes, 'origin', 'second');
      expect(await on('second', `set -e; test ! -e new; ${ALL}`)).toBe('1\n2\n1\ncached');
    });

    test.runIf(backend === 'bubblewrap')(
      "has no privileges, and another copy's processes do not count against its limit",
      async () => {
        expect(await on('second', 'grep -E "^(CapEff|NoNewPrivs)" /proc/self/status | tr -d "\\t"')).toBe(
          'CapEff:0000000000000000\nNoNewPrivs:1',
        );
        await on('first', 'for n in {1..100}; do tail -f /dev/null > /dev/null 2>&1 & done');
        expect(await on('second', 'ulimit -u 100; timeout 5 echo forked')).toBe('forked');
      },
    );

    test('holds on to the origin until the last copy is removed, where it is copy-on-write', async () => {
      await sandboxes.remove('first');
      expect(await sandboxes.hasLayers('origin')).toBe(isLayered);
      await sandboxes.remove('second');
      expect(await sandboxes.hasLayers('origin')).toBe(false);
    });

    test('is made file by file in a sandbox that runs already, and never of an origin that is gone', async () => {
      await on('plain', 'true');
      await expect(copyFiles(sandboxes, 'gone', 'plain')).rejects.toThrow('could not be read');
      await sandboxes.remove('gone');
      await copyFiles(sandboxes, 'origin', 'plain');
      expect(await on('plain', `set -e; test -x tool; ${ALL}`)).toBe('1\n2\n1\ncached');
      expect(await sandboxes.hasLayers('origin')).toBe(false);
    });
  });

  describe('the read-only scope', () => {
    const look = (command) => shell(sandboxes.get('main', 'read-only'), command);

    test('sees every change, makes none, and has scratch space of its own', async () => {
      await sh('echo one > seen; echo mine > /tmp/mine');
      expect(await look('cat seen')).toBe('one');
      await sh('echo two > seen');
      const refusals = await look('{ echo x > seen; rm seen; touch new ~/new; } 2>&1; cat seen');
      expect(refusals.match(/Read-only file system/g)).toHaveLength(4);
      expect(refusals).toMatch(/two$/);
      expect(await look('echo scratch > /tmp/note; cat /tmp/note; test ! -e /tmp/mine')).toBe('scratch');
      const [saved] = /\/tmp\/berth-output\/[\w.-]*\w/.exec(await look('seq 100000'));
      expect(await look(`wc -l < ${saved}`)).toBe('100000');

      await sandboxes.get('main', 'read-only').stop('Enough.');
      expect(sandboxes.active()).toMatchObject([{ id: 'main', scope: 'writable' }]);
      await sh('rm seen /tmp/mine');
    });

    test("an agent's commands and hidden daemons can be ended, while Berth's own command goes on", async () => {
      await sh('env -i setsid tail -f /dev/null > /dev/null 2>&1 &');
      const own = sh('until test -e /tmp/go; do sleep 0.05; done; rm /tmp/go; echo finished');
      const input = { id: 'long', command: 'tail -f /dev/null', cwd: '/', byAgent: true };
      const agents = main().call(runCommand, input);
      await until('both to run', async () => (await sh('pgrep -cx tail || true')) === '2');

      expect(await main().call(stopAgentProcesses, {})).toEqual({ survivors: 0 });
      expect((await agents).exitCode).toBeNull();
      expect(await sh('touch /tmp/go; pgrep -cx tail || true')).toBe('0');
      expect(await own).toBe('finished');
    });
  });

  test('a tunnel reaches a port inside, and carries a half-closed connection both ways', async () => {
    const echo = `require('net').createServer({ allowHalfOpen: true }, function (s) { s.pipe(s); this.close(); }).listen(4000, '127.0.0.1')`;
    await expect(main().tunnel('port/4000')).rejects.toThrow('Nothing in the sandbox answers');
    await sh(`node -e "${echo}" &`);
    const tunnel = await until('the port to open', () =>
      main()
        .tunnel('port/4000')
        .catch(() => undefined),
    );
    const data = randomBytes(5 * 1024 * 1024);
    expect((await buffer(tunnel.end(data))).equals(data)).toBe(true);
  });

  describe('calls', () => {
    test('a failure keeps its code and message', async () => {
      const error = await main()
        .call(readFile, { path: '/workspace/nothing', maxBytes: 10 })
        .catch((e) => e);
      expect(error).toBeInstanceOf(OperationFailure);
      expect(error).toMatchObject({ code: 'not_found', message: expect.stringContaining('nothing') });
    });

    test('a big body goes in and comes back unchanged', async () => {
      const data = randomBytes(20 * 1024 * 1024);
      async function* body() {
        for (let at = 0; at < data.length; at += 999_999) yield data.subarray(at, at + 999_999);
      }
      await main().call(writeFile, { path: '/workspace/big' }, { body: body() });
      const parts = [];
      await main().call(
        readFile,
        { path: '/workspace/big', maxBytes: data.length },
        { onBytes: (b) => parts.push(b) },
      );
      expect(Buffer.concat(parts).equals(data)).toBe(true);
      expect(await sh('sha256sum big && rm big')).toContain(createHash('sha256').update(data).digest('hex'));
    });

    test('cancelling a call ends its command, while other calls go on', async () => {
      const cancel = new AbortController();
      const { outcome } = await sleeping({ signal: cancel.signal });
      expect(await sh('echo meanwhile')).toBe('meanwhile');
      cancel.abort('stop');
      expect(await outcome).toBe('stop');
      await sleeperGone();
    });
  });

  describe('seen from inside', () => {
    test('the user is not root, has no capabilities and can gain none', async () => {
      const status = await sh('cat /proc/self/status');
      expect(status).toMatch(/^Uid:(\t[1-9]\d*){4}$/m);
      expect(status).toMatch(/^CapPrm:\t0+\nCapEff:\t0+\nCapBnd:\t0+$/m);
      expect(status).toMatch(/^NoNewPrivs:\t1$/m);
      expect(await sh('whoami')).toBe('berth');
    });

    test('only the workspace, the home folder and scratch space are writable', async () => {
      const paths = '/ /usr /etc /opt/berth /opt/berth/bin /workspace /home/berth /tmp';
      const modes = await sh(
        `for path in ${paths}; do findmnt -no VFS-OPTIONS -T $path | tail -1 | cut -c1-2; done`,
      );
      expect(modes.split('\n')).toEqual(['ro', 'ro', 'ro', 'ro', 'ro', 'rw', 'rw', 'rw']);
      expect(await sh('for path in . ~ /tmp; do cp /bin/echo $path/e; $path/e -n +; rm $path/e; done')).toBe(
        '+++',
      );
    });

    test("the only network is its own loopback, and a pod's interface", async () => {
      const program = `console.log(Object.keys(os.networkInterfaces()).join());
        const server = http.createServer((_, reply) => reply.end("served")).listen(0, "localhost", async () => {
          console.log(await (await fetch("http://localhost:" + server.address().port)).text());
          process.exit();
        })`;
      // What that interface reaches is up to the network policy, which e2e/kubernetes tests.
      const interfaces = backend === 'kubernetes' ? 'lo,eth0' : 'lo';
      expect(await sh(`node -e '${program}'`)).toBe(`${interfaces}\nserved`);
    });

    test("nothing of the server's or of another sandbox's is there", async () => {
      expect(await sh('env')).not.toContain('SERVER_ONLY');
      expect(await sh(`test -e ${sandboxes.settings.dataDir} || echo absent`)).toBe('absent');
      expect(await sh('ps -eo args')).not.toContain('vitest');
      await sh('touch mine ~/mine /tmp/mine');
      expect(await shell(sandboxes.create(), 'ls -A . ~ /tmp')).not.toContain('mine');
    });

    test('short of memory, the kernel takes a command first, then its sandbox, and the server last', async () => {
      const scores = await sh('cat /proc/self/oom_score_adj /proc/$PPID/oom_score_adj');
      const [command, executor] = scores.split('\n').map(Number);
      expect(command).toBe(1000);
      expect(executor).toBeGreaterThanOrEqual(500);
    });

    test('no crash can leave a core dump', async () => {
      expect(await sh('ulimit -Hc')).toBe('0');
    });

    test('ripgrep is in its place', async () => {
      expect(await sh('/opt/berth/bin/rg --version')).toMatch(/^ripgrep/);
    });

    // With bubblewrap, pnpm and pip are the server's, if it has them.
    const managers = hasImage ? ['npm', 'pnpm'] : ['npm'];
    test.each(managers)('%s installs a global package into the home folder', async (manager) => {
      const name = `by-${manager}`;
      const found = await sh(`set -e; mkdir -p /tmp/${name}/package; cd /tmp/${name}
        echo '{"name": "${name}", "version": "1.0.0", "bin": "run.js"}' > package/package.json
        printf '#!/usr/bin/env node\\nconsole.log("ran")' > package/run.js
        tar czf it.tgz package
        ${manager} install --global --offline $PWD/it.tgz > /dev/null
        command -v ${name}; ${name}`);
      expect(found).toMatch(new RegExp(`^/home/berth/.*/${name}\nran$`));
    });

    test.runIf(hasImage)('pnpm keeps its store out of the repository', async () => {
      expect(await sh('pnpm store path')).toMatch(/^\/home\/berth\//);
    });

    test.runIf(hasImage)('pip installs into the home folder, or into a venv', async () => {
      const found = await sh(`set -e; mkdir -p /tmp/py/it-1.dist-info; cd /tmp/py
        printf 'Metadata-Version: 2.1\\nName: it\\nVersion: 1\\n' > it-1.dist-info/METADATA
        printf 'Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n' > it-1.dist-info/WHEEL
        touch it-1.dist-info/RECORD; echo 'print(__file__)' > it.py
        zip -qr it-1-py3-none-any.whl it.py it-1.dist-info; cd /
        pip install -q --no-index /tmp/py/*.whl; python -m it
        python -m venv --without-pip /tmp/py/env
        pip --python /tmp/py/env/bin/python install -q --no-index /tmp/py/*.whl; /tmp/py/env/bin/python -m it`);
      expect(found).toMatch(/^\/home\/berth\/\.local\/.*\n\/tmp\/py\/env\/.*$/);
    });

    test.runIf(hasImage)('a C program compiles and runs', async () => {
      expect(await sh("echo 'int main() { return 7; }' | cc -xc -o /tmp/c -; /tmp/c; echo $?")).toBe('7');
    });
  });

  describe('life cycle', () => {
    test('calls that arrive together start it once, and a passive call does not start it', async () => {
      const sandbox = sandboxes.create();
      const phases = [];
      // A state with a detail tells how far a slow start is.
      sandbox.onState(({ phase, detail }) => detail ?? phases.push(phase));
      await expect(shell(sandbox, 'true', { passive: true })).rejects.toThrow('not running');
      const parents = await Promise.all([1, 2, 3].map(() => shell(sandbox, 'echo $PPID')));
      expect(new Set(parents).size).toBe(1);
      expect(phases).toEqual(['starting', 'running']);
    });

    test('when the executor is killed, its calls say so and the next call starts it again', async () => {
      await sh('echo kept > survivor');
      const { outcome } = await sleeping();
      await expect(sh('kill -9 $PPID; sleep 60')).rejects.toThrow(/lost during the call.*code 137/);
      expect(await outcome).toBeInstanceOf(SandboxError);
      expect(await sh('cat survivor')).toBe('kept');
    });

    test("a server's commands end with it, and the next server finds the files", async () => {
      await sh('echo kept > handed-over');
      const { outcome } = await sleeping();
      await sandboxes.restart();
      expect((await outcome).message).toContain('The server is shutting down.');
      expect(await sh('cat handed-over')).toBe('kept');
      await sleeperGone();
    });

    test('it stops when only passive calls are left, not while held, and its files survive', async () => {
      await sandboxes.restart({ idleSeconds: 0.01 });
      const release = main().hold();
      await sh('touch /tmp/scratch ~/at-home in-workspace');
      const { outcome } = await sleeping({ passive: true });
      expect(await sh('sleep 0.1; ls /tmp/scratch', { passive: true })).toBe('/tmp/scratch');
      release();
      await stopped();
      expect((await outcome).message).toContain('idle');
      expect(await sh('ls ~/at-home in-workspace /tmp/scratch 2> /dev/null | wc -l')).toBe('2');
      await sandboxes.restart();
    });

    test('removing it takes its files, read-only folders too, and ends its calls', async () => {
      const removed = main();
      await sh('mkdir locked; touch locked/file ~/file; chmod 500 locked');
      const { outcome } = await sleeping();
      await sandboxes.remove('main');
      expect((await outcome).message).toContain('removed');
      await expect(shell(removed, 'true')).rejects.toThrow('removed');
      expect(await sh('ls . ~ | grep -c -e file -e locked || true')).toBe('0');
    });

    test('a removal during the start leaves nothing running', async () => {
      const sandbox = sandboxes.get('short-lived');
      const call = shell(sandbox, 'true').catch((error) => error);
      await new Promise(setImmediate);
      await sandboxes.remove('short-lived');
      expect((await call).message).toContain('removed');
      expect(sandbox.state.phase).toBe('stopped');
    });

    test('an id that is not a plain name is refused', () => {
      expect(() => sandboxes.get('../elsewhere')).toThrow('cannot name a sandbox');
    });
  });
});
