import { existsSync, lstatSync, readdirSync, readlinkSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { HOME } from '@/lib/executor/operation';
import { COMMANDS_FOLDER, NODE_PATH, RIPGREP_PATH, RUNTIME_FOLDER } from '@/lib/executor/runtime';
import { type Scope, WORKSPACE } from '@/lib/protocol/sandbox';
import { packageFile } from '@/server/platform/package-files';
import { executorEnvironment, SYSTEM_PATH } from '@/server/sandbox/environment';
import { becomeUser, type SandboxUser } from './user';

const MAX_PROCESSES = 2048;
const TMP_BYTES = 1024 ** 3;
const SHM_BYTES = 256 * 1024 ** 2;
const NO_ENGINE = packageFile('docker', 'no-engine.sh');
/** What programs need from /etc. The rest of it may hold secrets. */
const FROM_ETC = [
  'alternatives',
  'fonts',
  'ld.so.cache',
  'os-release',
  'ssl/certs',
  'ssl/openssl.cnf',
  'protocols',
  'services',
  // Not Maven's settings.xml, which is where registries' passwords go.
  'maven/m2.conf',
  'maven/logging',
  'groovy',
];
/** Debian keeps each Java's settings in a folder of its own. */
const JAVA_IN_ETC = /^java(-\d+-openjdk)?$/;

export interface Host {
  node: string;
  ripgrep: string;
  /** Older versions of bubblewrap cannot limit a tmpfs. */
  sizesTmpfs: boolean;
  /** The server's own files and folders, which may lie in /usr. */
  secrets: string[];
}

/** bubblewrap's options for the sandbox whose files `layOutFiles` put in `folder`. */
export function wallOptions(host: Host, folder: string, scope: Scope, user: SandboxUser): string[] {
  const tmpfs = (path: string, bytes: number) =>
    [host.sizesTmpfs ? ['--size', `${bytes}`] : [], ['--perms', '1777', '--tmpfs', path]].flat();
  // The server's Node comes first, since the system may have an older one or none.
  const environment = executorEnvironment(`${RUNTIME_FOLDER}/bin:${SYSTEM_PATH}`, scope);
  const bind = scope === 'writable' ? '--bind' : '--ro-bind';
  return [
    ['--die-with-parent', '--new-session', '--hostname', 'berth'],
    ['--unshare-pid', '--unshare-net', '--unshare-ipc', '--unshare-uts', '--unshare-cgroup-try'],
    user.onHost
      ? [
          '--cap-drop',
          'ALL',
          ...['SETUID', 'SETGID', 'SETPCAP'].flatMap((name) => ['--cap-add', `CAP_${name}`]),
        ]
      : ['--unshare-user', '--uid', `${user.id}`, '--gid', `${user.id}`],
    // Folders that bubblewrap makes along the way would be closed to anyone but their owner.
    ['/etc/ssl', '/etc/maven', '/home', `${RUNTIME_FOLDER}/bin`, COMMANDS_FOLDER].flatMap((path) => [
      '--dir',
      path,
    ]),
    ['--ro-bind', '/usr', '/usr'],
    ['/bin', '/sbin', '/lib', '/lib32', '/lib64'].flatMap(systemFolder),
    host.secrets.flatMap(covered),
    [...FROM_ETC, ...readdirSync('/etc').filter((name) => JAVA_IN_ETC.test(name))].flatMap((name) => [
      '--ro-bind-try',
      `/etc/${name}`,
      `/etc/${name}`,
    ]),
    ['passwd', 'group', 'hosts'].flatMap((name) => ['--ro-bind', join(folder, scope, name), `/etc/${name}`]),
    ['--proc', '/proc', '--dev', '/dev', ...tmpfs('/dev/shm', SHM_BYTES), ...tmpfs('/tmp', TMP_BYTES)],
    ['--ro-bind', host.node, NODE_PATH, '--ro-bind', host.ripgrep, RIPGREP_PATH, ...npmBeside(host.node)],
    ['--ro-bind', join(folder, scope, 'executor.mjs'), `${RUNTIME_FOLDER}/executor.mjs`],
    ['docker', 'docker-compose'].flatMap((name) => ['--ro-bind', NO_ENGINE, `${COMMANDS_FOLDER}/${name}`]),
    [bind, join(folder, 'workspace'), WORKSPACE, bind, join(folder, 'home'), HOME],
    ['--remount-ro', '/', '--chdir', '/'],
    Object.entries(environment).flatMap(([name, value]) => ['--setenv', name, value]),
  ].flat();
}

/**
 * Root mounts as root and gives up its privileges inside. Starting bubblewrap as the unprivileged user instead
 * would fail wherever the data folder or Node lies under a folder such as /root.
 */
export function executorCommand(user: SandboxUser, streamFd: number): string[] {
  return [
    becomeUser(user),
    ['/usr/bin/prlimit', `--nproc=${MAX_PROCESSES}`, '--core=0'],
    [NODE_PATH, `${RUNTIME_FOLDER}/executor.mjs`, `--fd=${streamFd}`],
  ].flat();
}

function covered(secret: string): string[] {
  const path = existsSync(secret) ? realpathSync(secret) : '';
  if (!path.startsWith('/usr/')) return [];
  return lstatSync(path).isDirectory()
    ? ['--tmpfs', path, '--remount-ro', path]
    : ['--ro-bind', '/dev/null', path];
}

function systemFolder(path: string): string[] {
  const entry = lstatSync(path, { throwIfNoEntry: false });
  if (!entry) return [];
  return entry.isSymbolicLink() ? ['--symlink', readlinkSync(path), path] : ['--ro-bind', path, path];
}

/** Node may lie in a home folder, as nvm's does, so only its own parts are mounted and never its whole prefix. */
function npmBeside(node: string): string[] {
  const prefix = dirname(dirname(node));
  const mount = (part: string) => {
    const target = `${RUNTIME_FOLDER}/${part}`;
    return ['--dir', dirname(target), '--ro-bind-try', join(prefix, part), target];
  };
  const program = (name: string, links: Record<string, string>) => {
    const folder = `lib/node_modules/${name}`;
    if (!existsSync(join(prefix, folder))) return [];
    const link = ([command, script]: [string, string]) => [
      '--symlink',
      `../${folder}/${script}`,
      `${RUNTIME_FOLDER}/bin/${command}`,
    ];
    return [...mount(folder), ...Object.entries(links).flatMap(link)];
  };
  return [
    ...program('npm', { npm: 'bin/npm-cli.js', npx: 'bin/npx-cli.js' }),
    ...program('corepack', { corepack: 'dist/corepack.js' }),
    ...mount('include/node'),
  ];
}
