// Which forge a host is: by its name, or else by what it answers where each kind has its API.
import { z } from 'zod';
import type { ForgeKind } from '@/lib/protocol/forge';
import { readUpTo } from '@/server/platform/fetch-over';
import { packageVersion } from '@/server/platform/package-files';
import type { Outbound } from '@/server/sandbox/network/outbound';
import { fetchOutside } from '@/server/sandbox/network/request';
import { parseJson } from './api';
import type { ForgeLogin } from './types';

const ANSWER_MS = 5000;
const MAX_ANSWER_BYTES = 64 * 1024;
/** How deep in its host a forge may be served. */
const MAX_FOLDERS = 2;

const KNOWN_HOSTS = new Map<string, ForgeKind>([
  ['github.com', 'github'],
  ['ssh.github.com', 'github'],
  ['gitlab.com', 'gitlab'],
  ['altssh.gitlab.com', 'gitlab'],
  ['gitea.com', 'gitea'],
  ['codeberg.org', 'gitea'],
]);

export function kindOfHost(host: string): ForgeKind | undefined {
  const name = host.toLowerCase();
  return name.endsWith('.ghe.com') ? 'github' : KNOWN_HOSTS.get(name);
}

/** `webUrl` is the forge's front page. */
export function usualApiUrl(kind: ForgeKind, webUrl: string): string {
  const { origin, hostname, pathname } = new URL(webUrl);
  if (kindOfHost(hostname) === kind) {
    const host = hostname.replace(/^(?:alt)?ssh\.(?=git(?:hub|lab)\.com$)/, '');
    if (kind === 'github') return `https://api.${host}`;
    if (host !== hostname) return `https://${host}/api/v4`;
  }
  return `${origin}${pathname.replace(/\/+$/, '')}/api/${{ github: 'v3', gitlab: 'v4', gitea: 'v1' }[kind]}`;
}

const said = z.object({ version: z.string(), installed_version: z.string(), message: z.string() }).partial();

interface Sign {
  kind: ForgeKind;
  path: string;
  /** Asked without a token, which some forges answer only with a refusal in their own words. */
  fits(body: z.infer<typeof said>, headers: { has(name: string): boolean }): boolean;
}

const SIGNS: Sign[] = [
  {
    kind: 'gitea',
    path: '/version',
    fits: ({ version, message = '' }) =>
      /^v?\d+\.\d+/.test(version ?? '') || message.startsWith('Only signed in user'),
  },
  {
    kind: 'gitlab',
    path: '/version',
    fits: ({ message }, headers) => headers.has('x-gitlab-meta') || message === '401 Unauthorized',
  },
  {
    kind: 'github',
    path: '/meta',
    fits: (body, headers) =>
      headers.has('x-github-enterprise-version') || body.installed_version !== undefined,
  },
];

/** Asks only that host, through the address guard, with no token and following no redirect. */
export async function detectForge(outbound: Outbound, webUrl: string): Promise<ForgeLogin | undefined> {
  const known = kindOfHost(new URL(webUrl).hostname);
  if (known) return { kind: known, apiUrl: usualApiUrl(known, new URL(webUrl).origin) };
  const found = await Promise.all(
    SIGNS.map(async (sign) => {
      const apiUrl = usualApiUrl(sign.kind, webUrl);
      const asking = {
        headers: { 'user-agent': `berth/${packageVersion()}` },
        signal: AbortSignal.timeout(ANSWER_MS),
      };
      try {
        const { body, headers } = await fetchOutside(outbound, new URL(apiUrl + sign.path), asking);
        const answer = said.safeParse(parseJson((await readUpTo(body, MAX_ANSWER_BYTES)).bytes)).data;
        return answer && sign.fits(answer, headers) ? { kind: sign.kind, apiUrl } : undefined;
      } catch {
        return undefined;
      }
    }),
  );
  return found.find(Boolean);
}

/** Where the front page may be: at the root, or in a folder before the repository's owner and name. */
export function frontPagesOf(repositoryUrl: string): string[] {
  const { origin, pathname } = new URL(repositoryUrl);
  const folders = pathname.split('/').filter(Boolean).slice(0, -2).slice(0, MAX_FOLDERS);
  return [origin, ...folders.map((_, at) => [origin, ...folders.slice(0, at + 1)].join('/'))];
}
