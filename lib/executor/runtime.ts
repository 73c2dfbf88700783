/** Berth's own programs inside every sandbox, read-only. */
export const RUNTIME_FOLDER = '/opt/berth';
export const NODE_PATH = `${RUNTIME_FOLDER}/bin/node`;
export const RIPGREP_PATH = `${RUNTIME_FOLDER}/bin/rg`;

/** An abstract socket: private to the container's network namespace, and no `rm -rf /tmp/*` can delete it. */
export const EXECUTOR_SOCKET = '\0berth-executor';

/**
 * Short of memory, the kernel ends what has the highest score. A sandbox's lies between the server's 0 and the 1000
 * of its commands.
 */
export const OOM_SCORE_ADJ = 500;
