import { HOME } from '@/lib/executor/operation';
import { COMMANDS_FOLDER, RUNTIME_FOLDER } from '@/lib/executor/runtime';
import { COREPACK_FOLDER } from '@/lib/executor/shell-settings';
import type { Scope } from '@/lib/protocol/sandbox';

/** The user and the group of all that runs in a container or a pod. */
export const USER_ID = 1000;

export const SYSTEM_PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';
const PNPM_HOME = `${HOME}/.local/share/pnpm`;
const CARGO_HOME = `${HOME}/.cargo`;
const GOPATH = `${HOME}/go`;

/** All that an executor inherits. The root is read-only, so global installs are steered into the home folder. */
export function executorEnvironment(systemPath: string, scope: Scope): Record<string, string> {
  const path = [
    `${HOME}/.local/bin`,
    COREPACK_FOLDER,
    PNPM_HOME,
    `${PNPM_HOME}/bin`,
    `${CARGO_HOME}/bin`,
    `${GOPATH}/bin`,
    COMMANDS_FOLDER,
    ...systemPath.split(':'),
    `${RUNTIME_FOLDER}/bin`,
  ];
  return {
    PATH: [...new Set(path)].join(':'),
    HOME,
    USER: 'berth',
    SHELL: '/bin/bash',
    LANG: 'C.UTF-8',
    NPM_CONFIG_PREFIX: `${HOME}/.local`,
    NPM_CONFIG_UPDATE_NOTIFIER: 'false',
    PNPM_HOME,
    // The official Rust and Go images set these to folders in the root.
    CARGO_HOME,
    GOPATH,
    // Its cache and the workspace are two mounts, between which nothing can be linked.
    UV_LINK_MODE: 'copy',
    // pip then falls back to the home folder by itself. PIP_USER would break it inside a virtual environment.
    PIP_BREAK_SYSTEM_PACKAGES: '1',
    PIP_DISABLE_PIP_VERSION_CHECK: '1',
    ...(scope === 'read-only' && { XDG_CACHE_HOME: '/tmp/.cache', NPM_CONFIG_CACHE: '/tmp/.cache/npm' }),
  };
}
