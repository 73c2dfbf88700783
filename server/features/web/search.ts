import type { SearchResult } from '@/lib/protocol/web';

export interface Query {
  text: string;
  /** Each is a host, which covers its subdomains, with an optional path. */
  allowed: string[];
  blocked: string[];
}

export interface Findings {
  results: SearchResult[];
  summary?: string;
}

/** A way to search. It rejects with a `ToolFailure` that names the cause. */
export type Search = (query: Query, signal: AbortSignal) => Promise<Findings>;

/** `https://*.Example.com/docs/` becomes `example.com/docs`. Empty if it names no host. */
export function domainOf(written: string): string {
  const url = URL.parse(`http://${written.trim().replace(/^(\w+:\/\/)?(\*\.)?/, '')}`);
  const host = url?.hostname.replace(/\.$/, '') ?? '';
  return url && /^[\w.-]+$/.test(host) ? host + url.pathname.replace(/\/$/, '') : '';
}

/** Engines treat a domain filter as a hint, so every result is checked here. */
export function admits({ allowed, blocked }: Query, address: string): boolean {
  const url = URL.parse(address);
  if (!url || !/^https?:$/.test(url.protocol)) return false;
  const covers = (domain: string): boolean => {
    const [host = ''] = domain.split('/');
    const name = `.${url.hostname.replace(/\.$/, '')}`;
    return name.endsWith(`.${host}`) && `${url.pathname}/`.startsWith(`${domain.slice(host.length)}/`);
  };
  return (allowed.length === 0 || allowed.some(covers)) && !blocked.some(covers);
}
