// How the server reaches a project's remote, and the other hosts that its repository names.
import type { Database } from '@/server/db/database';
import { readPolicy } from '@/server/db/policies';
import type { ProjectRow } from '@/server/db/projects';
import { Refusal } from '@/server/platform/refusal';
import type { Vault } from '@/server/platform/vault';
import { Outbound } from '@/server/sandbox/network/outbound';
import { NETWORK_POLICY, permittedAddressesOf } from '@/server/sandbox/network/private-hosts';
import { type GitSecret, openSecret } from './credentials';
import { parseGitUrl, type Remote } from './remote';
import type { Source, Surroundings } from './transport';

export type Origin = Pick<ProjectRow, 'gitUrl' | 'credential' | 'addedAs'>;

export interface Upstream extends Surroundings {
  /** Absent for a project that began empty. */
  remote?: Remote;
  /** The project's credential, if this is its own protocol, host and port. */
  secretFor(remote: Remote): GitSecret | undefined;
  /** Passes the address guard, unless an admin gave this host as the project's. */
  sourceOf(remote: Remote): Promise<Source>;
  /** For HTTP, on the same terms. */
  outbound: Outbound;
}

/** A bare repository on the server: a project's, or one of its submodules'. */
export interface Mirror {
  folder: string;
  remote?: Remote;
  upstream: Upstream;
}

export interface ProjectMirror extends Mirror {
  defaultBranch: string;
}

const placeOf = (remote: Remote): string =>
  'host' in remote ? `${remote.protocol}://${remote.host.toLowerCase()}:${remote.port}` : remote.protocol;

/** The same ways, with the project's credential left out. */
export function withoutCredential(upstream: Upstream): Upstream {
  return {
    ...upstream,
    secretFor: () => undefined,
    sourceOf: async (remote) => ({ ...(await upstream.sourceOf(remote)), secret: undefined }),
  };
}

/** How a person reaches the project's repository as themselves. */
export interface OwnAccess {
  /** Over HTTP, also where the project's own remote is SSH. */
  remote: Remote;
  secret: Extract<GitSecret, { kind: 'token' }>;
  /** Their name on the host. */
  login: string;
}

/**
 * The mirror with a person's token, for their host alone, in place of the project's credential.
 * Only for sending: what it fetched would be kept for the whole project.
 */
export function asPerson(mirror: ProjectMirror, { remote, secret }: OwnAccess): ProjectMirror {
  const secretFor: Upstream['secretFor'] = (to) => (placeOf(to) === placeOf(remote) ? secret : undefined);
  const sourceOf: Upstream['sourceOf'] = async (to) => ({
    ...(await mirror.upstream.sourceOf(to)),
    secret: secretFor(to),
  });
  return { ...mirror, remote, upstream: { ...mirror.upstream, remote, secretFor, sourceOf } };
}

export function upstreamOf(
  { gitUrl, credential, addedAs }: Origin,
  { database, vault }: { database: Database; vault: Vault },
  around: Surroundings,
): Upstream {
  const own = gitUrl === null ? undefined : parseGitUrl(gitUrl).remote;
  const isOwn = (remote: Remote): boolean => own !== undefined && placeOf(remote) === placeOf(own);
  const privateHosts = (): string[] => readPolicy(database, NETWORK_POLICY).privateHosts;
  const secretFor: Upstream['secretFor'] = (remote) =>
    isOwn(remote) ? openSecret(vault, credential) : undefined;
  const named = addedAs === 'admin' && own && 'host' in own ? own : undefined;
  // A host that git reaches by SSH serves its large files on another port.
  const trusted = named ? [named.protocol === 'ssh' ? named.host : `${named.host}:${named.port}`] : [];

  return {
    ...around,
    remote: own,
    secretFor,
    outbound: new Outbound({ network: around.network, privateHosts: () => [...privateHosts(), ...trusted] }),
    async sourceOf(remote) {
      const secret = secretFor(remote);
      if (addedAs === 'admin' && isOwn(remote)) return { remote, secret };
      // Neither can be held to a checked address.
      if (remote.protocol === 'file' || remote.protocol === 'git') {
        const message = 'Only an admin can add a folder on the server, or a file:// or git:// URL.';
        throw new Refusal(403, 'forbidden', message);
      }
      const destination = { host: remote.host.toLowerCase(), port: remote.port };
      return { remote, secret, addresses: await permittedAddressesOf(destination, privateHosts()) };
    },
  };
}
