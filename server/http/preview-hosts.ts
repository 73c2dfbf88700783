import { isIP } from 'node:net';
import { Refusal } from '@/server/platform/refusal';
import type { Settings } from '@/server/platform/settings';

export type Site = Pick<Settings, 'publicUrl' | 'previewDomain'>;

/** One port of one session. Each has an origin of its own. */
export interface Target {
  sessionId: string;
  port: number;
}

export const isLocal = (name: string): boolean => /(^|\.)localhost$|^127(\.\d+){3}$|^\[::1\]$/.test(name);

/** `label` may be a policy's `*`. */
export function originUnder({ publicUrl, previewDomain }: Site, label: string): string {
  const { protocol, port } = new URL(publicUrl);
  return `${protocol}//${label}.${previewDomain}${port && `:${port}`}`;
}

export function originOf(site: Site, { sessionId, port }: Target): string {
  return originUnder(site, `${port}-${sessionId}`);
}

/** The preview that a request's `Host` names, if any. */
export function targetOf({ previewDomain }: Site, host = ''): Target | undefined {
  const [, port, sessionId, domain] =
    /^([1-9]\d{0,4})-([0-9a-f]{20})\.([^:]+)/.exec(host.toLowerCase()) ?? [];
  return sessionId && domain === previewDomain ? { sessionId, port: Number(port) } : undefined;
}

/** Whether browsers take `Secure` cookies from previews. No others work in a frame of another site's page. */
export function isSecure({ publicUrl, previewDomain }: Site): boolean {
  return publicUrl.startsWith('https:') || isLocal(previewDomain);
}

/** Refuses where browsers could not reach a preview, or could not keep it apart from Berth. */
export function requireUsable({ publicUrl, previewDomain }: Site): void {
  const { protocol, hostname } = new URL(publicUrl);
  const refuse = (problem: string): never => {
    throw new Refusal(409, 'no_preview_domain', `Previews are not set up: ${problem}`);
  };
  if (isLocal(previewDomain) && !isLocal(hostname)) {
    refuse('an admin must set BERTH_PREVIEW_DOMAIN to a domain whose subdomains all lead to Berth.');
  }
  // Over HTTPS, the prefix of the sign-in cookie keeps other hosts from setting it.
  const parentOf = (name: string): string => name.split('.').slice(-2).join('.');
  const related = !isIP(hostname) && !isLocal(hostname) && parentOf(hostname) === parentOf(previewDomain);
  if (protocol === 'http:' && related) {
    refuse(
      `without HTTPS, an app under ${previewDomain} could set cookies for ${hostname}. ` +
        'An admin must serve Berth over HTTPS, or set BERTH_PREVIEW_DOMAIN to an unrelated domain.',
    );
  }
}
