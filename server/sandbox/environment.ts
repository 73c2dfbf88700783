import { HOME } from '@/lib/executor/operation';
import { COMMANDS_FOLDER, RUNTIME_FOLDER } from '@/lib/executor/runtime';
import type { Scope } from '@/lib/protocol/sandbox';

/** The user and the group of all that runs in a container or a pod. */
export const USER_ID = 1000;

export const SYSTEM_PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';
const PNPM_HOME = `${HOME}/.local/share/pnpm`;

/** All that an executor inherits. The root is read-only, so global installs are steered into the home folder. */
export function executorEnvironment(systemPath: string, scope: Scope): Record<string, string> {
  const path = [
    `${HOME}/.local/bin`,
    PNPM_HOME,
    `${PNPM_HOME}/bin`,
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
    // pip then falls back to the home folder by itself. PIP_USER would break it inside a virtual environment.
    PIP_BREAK_SYSTEM_PACKAGES: '1',
    PIP_DISABLE_PIP_VERSION_CHECK: '1',
    ...(scope === 'read-only' && { XDG_CACHE_HOME: '/tmp/.cache', NPM_CONFIG_CACHE: '/tmp/.cache/npm' }),
  };
}
