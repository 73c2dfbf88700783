// Which forge an address names, and whether a project is on it. This decides where a person's token may go.
import type { ForgeKind } from '@/lib/protocol/forge';
import { repositoryOf, usualApiUrl } from '@/server/features/forge';
import { Refusal } from '@/server/platform/refusal';
import { parseGitUrl, type Remote } from '@/server/projects/remote';
import { destinationOf } from '@/server/sandbox/network/destination';

export interface Site {
  kind: ForgeKind;
  /** Without a trailing slash. GitLab and Gitea may be served under a folder. */
  url: string;
  /** Follows from those two. No project's settings have a say in it. */
  apiUrl: string;
}

export function siteOf({ kind, url: typed }: Omit<Site, 'apiUrl'>): Site {
  const address = URL.parse(typed.includes('://') ? typed : `https://${typed}`);
  if (!address || !destinationOf(address) || address.search || address.hash) {
    const message = 'The address must be like https://git.example.com, with no login and no "?" part.';
    throw new Refusal(400, 'invalid_request', message);
  }
  address.hostname = address.hostname.replace(/\.$/, '');
  const hasNoFolder = kind === 'github' || address.hostname === 'gitlab.com';
  const url = address.origin + (hasNoFolder ? '' : address.pathname.replace(/(\/api\/v\d)?\/*$/, ''));
  return { kind, url, apiUrl: usualApiUrl(kind, url) };
}

/** Or on a name under its host, such as ssh.github.com. */
export const isOnHostOf = ({ url }: Site, remote: Remote): boolean =>
  'host' in remote && `.${remote.host.toLowerCase()}`.endsWith(`.${new URL(url).hostname}`);

/**
 * Where the site serves a project's repository over HTTP, if it is the project's. A maintainer chooses `apiUrl` freely,
 * so that alone never counts: the person would push to, and read from, a repository that is not the project's.
 */
export function placeOn(
  site: Site,
  remote: Remote | undefined,
  apiUrl: string | undefined,
): { repository: string; remote: Remote } | undefined {
  if (!remote || remote.protocol === 'file') return undefined;
  const repository = repositoryOf(remote, site.apiUrl);
  if (remote.protocol === 'http' || remote.protocol === 'https')
    return remote.url.startsWith(`${site.url}/`) ? { repository, remote } : undefined;
  // One host may also run several forges, or a plain SSH server beside one.
  if (!isOnHostOf(site, remote) || apiUrl !== site.apiUrl) return undefined;
  return { repository, remote: parseGitUrl(`${site.url}/${repository}.git`).remote };
}
