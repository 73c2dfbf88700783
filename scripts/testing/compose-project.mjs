import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { rootCertificates } from 'node:tls';
import { findProgram, outputOf, root, run, say } from '../processes.mjs';
import { installFromCondaForge } from '../setup/conda-forge.mjs';

/** @typedef {import('./docker-for-tests.mjs').Env} Env */

const BASE_IMAGE = 'berth-test-node:24';

/**
 * Builds the server image from `checkout`, and hands `work` the settings with which `startBerth` runs compose.
 * @param {{ checkout: string, cache: string, docker: Env }} site
 * @param {(env: Env) => Promise<void>} work
 */
export async function withComposeProject({ checkout, cache, docker }, work) {
  const socket = /^unix:\/\/(.+)/.exec(docker.DOCKER_HOST ?? '')?.[1];
  if (!socket) throw new Error('The compose file needs an engine on this machine, with a unix socket.');
  const programs = join(cache, 'programs');
  if (!existsSync(join(programs, 'bin', 'node')))
    await installFromCondaForge(programs, ['docker-compose', 'nodejs=24']);

  const folder = join(checkout, 'docker');
  const env = {
    ...docker,
    PATH: [process.env.PATH, join(programs, 'bin')].join(delimiter),
    DOCKER_BUILDKIT: '0',
    DOCKER_SOCKET: socket,
    DOCKER_GID: String(statSync(socket).gid),
    BERTH_SERVER_BASE_IMAGE: BASE_IMAGE,
    COMPOSE_PROJECT_NAME: `berth-test-${process.pid}`,
    COMPOSE_FILE: [join(folder, 'compose.yaml'), join(root, 'e2e/shipping/compose.yaml')].join(delimiter),
    BERTH_TEST_COMPOSE_DIR: folder,
  };
  await buildBase(join(checkout, '..', 'base'), programs, env);
  writeFileSync(join(folder, '.env'), '');
  try {
    await run('docker-compose', ['build'], { env });
    // `startBerth` hands its server a fixed environment, so the rest travels in this file.
    const command = join(checkout, '..', 'compose-berth');
    const exports = Object.entries(env).map(([name, value]) => `export ${name}='${value}'`);
    writeFileSync(command, ['#!/bin/sh', ...exports, `. '${root}/e2e/shipping/serve.sh'`].join('\n'), {
      mode: 0o755,
    });
    await work({ ...env, BERTH_TEST_COMMAND: command });
  } finally {
    // Not with `run`, which starts nothing after Ctrl-C. The stages stay in the engine's cache.
    const down = ['--profile', 'tls', 'down', '--volumes'];
    spawnSync('docker-compose', down, { stdio: 'inherit', env: { ...process.env, ...env } });
  }
}

/**
 * Stands in for the images of Node and Caddy, so that no image registry is needed.
 * @param {string} context
 * @param {string} programs
 * @param {Env} env
 */
async function buildBase(context, programs, env) {
  const found = spawnSync('docker', ['image', 'inspect', BASE_IMAGE], { env: { ...process.env, ...env } });
  if (found.status === 0) return;
  say(`Making ${BASE_IMAGE}.`);
  mkdirSync(context);
  cpSync(programs, join(context, 'programs'), { recursive: true, verbatimSymlinks: true });
  cpSync(findProgram('caddy') ?? 'caddy', join(context, 'caddy'));
  // npm in the image reaches packages as npm on this machine does.
  const authorities = join(context, 'authorities.pem');
  if (process.env.NODE_EXTRA_CA_CERTS)
    cpSync(process.env.NODE_EXTRA_CA_CERTS, authorities, { dereference: true });
  else writeFileSync(authorities, rootCertificates.join('\n'));
  const base = env.BERTH_BASE_IMAGE === 'debian-packages' ? 'berth-base:trixie' : env.BERTH_BASE_IMAGE;
  const recipe = [
    `FROM ${base}`,
    `COPY programs ${programs}`,
    'COPY caddy /usr/local/bin/',
    'COPY authorities.pem /etc/',
    `ENV PATH=$PATH:${programs}/bin NODE_EXTRA_CA_CERTS=/etc/authorities.pem npm_config_nodedir=${programs}`,
    'ENV npm_config_build_from_source=true',
    `ENV npm_config_registry=${outputOf('npm', ['config', 'get', 'registry'])}`,
  ];
  writeFileSync(join(context, 'Dockerfile'), recipe.join('\n'));
  await run('docker', ['build', '--network=host', '--quiet', '--tag', BASE_IMAGE, context], { env });
}
