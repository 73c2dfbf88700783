/** Berth's own programs inside every sandbox, read-only. */
export const RUNTIME_FOLDER = '/opt/berth';
export const NODE_PATH = `${RUNTIME_FOLDER}/bin/node`;
export const RIPGREP_PATH = `${RUNTIME_FOLDER}/bin/rg`;

/** Berth's `docker` and `docker-compose`. They come before an image's own, which would find no engine. */
export const COMMANDS_FOLDER = `${RUNTIME_FOLDER}/commands`;
/** Where the server answers those two, on the sandbox's loopback. */
export const DOCKER_COMMAND_PORT = 28_130;

/** Not an abstract socket, which services would reach, and not in /tmp, where `rm -rf /tmp/*` would delete it. */
export const SOCKET_FOLDER = '/run/berth';
export const EXECUTOR_SOCKET = `${SOCKET_FOLDER}/executor.sock`;

/**
 * Short of memory, the kernel ends what has the highest score. A sandbox's lies between the server's 0 and the 1000
 * of its commands.
 */
export const OOM_SCORE_ADJ = 500;
