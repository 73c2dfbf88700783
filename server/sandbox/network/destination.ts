import { isIPv6 } from 'node:net';

/** `host` is in lower case and ASCII, without brackets or a trailing dot. An address has its usual spelling. */
export interface Destination {
  host: string;
  port: number;
}

const MAX_HOST_CHARS = 253;

/** Reads `host` or `host:port`. URLs allow `*` and `)` in a host, which would change the rule that a card offers. */
export function parseAuthority(text: string): { host: string; port?: number } | undefined {
  const [, written, digits] = /^(\[[\da-f:.]+\]|[^\s:/\\?#@[\]]+)(?::(\d{1,5}))?$/i.exec(text) ?? [];
  const name = written && URL.parse(`http://${written}`)?.hostname.replace(/^\[|\]$|\.$/g, '');
  if (!name || name.length > MAX_HOST_CHARS) return undefined;
  if (!isIPv6(name) && !/^[\w-]+(\.[\w-]+)*$/.test(name)) return undefined;
  const port = digits === undefined ? undefined : Number(digits);
  return port === 0 || Number(port) > 65_535 ? undefined : { host: name, port };
}

export function authorityOf({ host, port }: Destination): string {
  return `${isIPv6(host) ? `[${host}]` : host}:${port}`;
}

/** Nothing for a URL that cannot be fetched. One with a login is among those, since it can disguise its host. */
export function destinationOf(url: URL | null): Destination | undefined {
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) return undefined;
  const authority = parseAuthority(url.host);
  return (
    authority && { host: authority.host, port: authority.port ?? (url.protocol === 'https:' ? 443 : 80) }
  );
}
