import { existsSync, readFileSync } from 'node:fs';
import { exitStatus, findProgram, say } from '../processes.mjs';

/**
 * @typedef {object} Need
 * @property {string} what Its name and what it is for.
 * @property {string[]} packages As Debian and Ubuntu name them.
 * @property {() => boolean} isMet
 * @property {boolean} [optional] Berth starts without it.
 */

/** @typedef {{ hasApt: boolean, isRoot: boolean }} Machine */

export const isRoot = process.getuid?.() === 0;
const release = existsSync('/etc/os-release') ? readFileSync('/etc/os-release', 'utf8') : '';
const isUbuntu = /^ID(_LIKE)?=.*\bubuntu\b/m.test(release);
/** @type {Machine} */
const thisMachine = { hasApt: isUbuntu || /^ID(_LIKE)?=.*\bdebian\b/m.test(release), isRoot };

/**
 * @param {string} what
 * @param {string[]} packages
 * @param {string[]} programs
 * @returns {Need}
 */
function need(what, packages, programs) {
  return { what, packages, isMet: () => programs.every((program) => findProgram(program)) };
}

export function findChromium() {
  return process.env.BERTH_CHROMIUM || findProgram('chromium', 'chromium-browser', 'google-chrome');
}

/** The same engine without the browser's own windows, which cost a second of CPU in every test. */
export function findLightestChromium() {
  return process.env.BERTH_CHROMIUM || (findProgram('chromium-headless-shell') ?? findChromium());
}

export const needs = {
  compiler: need('a compiler, to build SQLite', ['g++', 'make', 'python3'], ['c++', 'make', 'python3']),
  bubblewrap: need('bubblewrap, for sandboxes without Docker', ['bubblewrap'], ['bwrap']),
  ip: need('ip, to give the benchmark a network of its own', ['iproute2'], ['ip']),
  gitLfs: need('Git LFS, for large files in sandboxes without Docker', ['git-lfs'], ['git-lfs']),
  sshClient: need('an SSH client, for deploy keys', ['openssh-client'], ['ssh', 'ssh-keygen']),
  sshServer: need(
    'an SSH server, to test deploy keys (apt may start its service)',
    ['openssh-server'],
    ['sshd'],
  ),
  testTools: need('OpenSSL and pgrep, which tests run', ['openssl', 'procps'], ['openssl', 'pgrep']),
  mmdebstrap: need(
    'mmdebstrap, to make the sandbox image where no registry can be reached',
    ['mmdebstrap', 'debian-archive-keyring'],
    ['mmdebstrap'],
  ),
  // A `docker` command may be only a client.
  dockerEngine: need("Docker's engine", ['docker.io'], ['dockerd']),
  clusterTools: {
    what: 'containerd, network plugins and a compiler, for a local Kubernetes',
    packages: [
      'containerd',
      'runc',
      'containernetworking-plugins',
      'iproute2',
      'iptables',
      'gcc',
      'libc6-dev',
    ],
    isMet: () =>
      existsSync('/usr/lib/cni/ptp') &&
      ['containerd', 'runc', 'ip', 'iptables', 'cc'].every((program) => findProgram(program)),
  },
  java: need('Java, to test it in sandboxes without Docker', ['default-jdk-headless'], ['javac']),
  nginx: need('nginx, to test behind a proxy (apt may start its service)', ['nginx-light'], ['nginx']),
  imageRegistry: need(
    'An image registry, to test private images (apt may start its service)',
    ['docker-registry'],
    ['docker-registry'],
  ),
  caddy: need('Caddy, to test behind a proxy (apt may start its service)', ['caddy'], ['caddy']),
  podman: need('Podman', ['podman', 'catatonit', 'runc'], ['podman', 'catatonit', 'runc']),
  dockerClient: need("Docker's command", ['docker.io'], ['docker']),
  chromium: {
    what: 'Chromium, for browser tests (or set BERTH_CHROMIUM to its path)',
    packages: isUbuntu ? ['chromium-browser'] : ['chromium', 'chromium-headless-shell'],
    isMet: () => findChromium() !== undefined,
  },
};

/**
 * Installs what is missing when root on Debian or Ubuntu, and otherwise says how to.
 * @param {Need[]} wanted
 * @param {Machine} [machine]
 */
export async function provide(wanted, machine = thisMachine) {
  const missing = wanted.filter((item) => !item.isMet());
  if (missing.length === 0) return;
  const packages = missing.flatMap((item) => item.packages);
  const install = ['install', '-y', '--no-install-recommends', ...packages];

  if (machine.hasApt && machine.isRoot) {
    say(`Installing these with apt-get:${listOf(missing)}`);
    const env = { DEBIAN_FRONTEND: 'noninteractive' };
    // One unreachable source fails the update, though the others may hold everything.
    if ((await exitStatus('apt-get', ['update'], { env })) !== 0)
      say('apt-get update failed in part; going on.');
    await exitStatus('apt-get', ['-o', 'DPkg::Lock::Timeout=120', ...install], { env });
  }

  const left = missing.filter((item) => !item.isMet());
  if (left.length === 0) return;
  const sudo = machine.isRoot ? '' : 'sudo ';
  const advice = machine.hasApt
    ? 'Run'
    : "Use this system's package manager. On Debian or Ubuntu that would be";
  const command = `${sudo}apt-get update; ${sudo}apt-get ${install.join(' ')}`;
  const message = `This machine lacks:${listOf(left)}\n${advice}:\n  ${command}`;
  if (left.some((item) => !item.optional)) throw new Error(message);
  say(`${message}\nBerth starts without that.`);
}

/** @param {Need[]} items */
function listOf(items) {
  return items.map((item) => `\n  - ${item.what}`).join('');
}
