import { createHash } from 'node:crypto';

// A range that neither Debian nor systemd hands out, and that a container's own user namespace still maps.
const FIRST_HOST_UID = 60_600;
const HOST_UIDS = 500;

export interface SandboxUser {
  /** The uid and gid inside. */
  id: number;
  /** Whether it is that uid on the host too. Otherwise it is the server's user, renamed by a user namespace. */
  onHost: boolean;
  /** Many sandboxes have this uid, so each needs a user namespace, in which its processes are counted apart. */
  shared?: boolean;
}

/** Root's sandboxes get unprivileged uids: several, because the process limit counts per uid. */
export function sandboxUser(sandboxId: string): SandboxUser {
  if (process.getuid?.() !== 0) return { id: 1000, onHost: false };
  const spread = createHash('sha256').update(sandboxId).digest().readUInt32BE() % HOST_UIDS;
  return { id: FIRST_HOST_UID + spread, onHost: true };
}

/** A layered sandbox must own its origin's files. */
export function layeredUser(origin: string): SandboxUser {
  const user = sandboxUser(origin);
  return { ...user, shared: user.onHost };
}

/** Put before a command inside the sandbox, it gives up root's privileges. */
export function becomeUser({ id, onHost, shared }: SandboxUser): string[] {
  const dropPrivileges = ['--clear-groups', '--inh-caps=-all', '--bounding-set=-all'];
  return [
    onHost ? ['/usr/bin/setpriv', `--reuid=${id}`, `--regid=${id}`, ...dropPrivileges] : [],
    shared ? ['/usr/bin/unshare', '--map-current-user'] : [],
  ].flat();
}
