import { createHash } from 'node:crypto';
import type { McpLaunch, SessionMcpServer } from '@/lib/protocol/mcp';
import type { Touches } from '@/lib/protocol/permissions';
import { destinationOf } from '@/server/sandbox/network/destination';

/** How to reach one server, whoever configured it. */
export interface Definition {
  name: string;
  source: SessionMcpServer['source'];
  launch: McpLaunch;
  /** A stdio server's variables, or a remote one's headers. */
  values: Record<string, string>;
  timeoutMs?: number;
  /** Changes with anything that could change its tools. */
  revision: string;
}

const VARIABLE_NAME = /^[^\s=\0]+$/;
const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const HEADER_VALUE = /^[\t\x20-\x7e\x80-\xff]*$/;

export function digestOf(content: unknown): string {
  return createHash('sha256').update(JSON.stringify(content)).digest('hex');
}

/** Nothing for a server that runs in the sandbox. */
export function hostOf({ launch }: Pick<Definition, 'launch'>): string | undefined {
  return launch.type === 'stdio' ? undefined : destinationOf(URL.parse(launch.url))?.host;
}

/** Of any call to it, whatever the server says of its tools. */
export function touchesOfServer(server: Pick<Definition, 'launch'>): Touches {
  const remote = hostOf(server);
  return remote === undefined ? { reaches: 'sandbox' } : { remote };
}

/** Why it could never start, as a sentence that quotes no value. */
export function faultOf({ launch, values }: Pick<Definition, 'launch' | 'values'>): string | undefined {
  const entries = Object.entries(values);
  if (launch.type === 'stdio') {
    const [name] = entries.find(([key, value]) => !VARIABLE_NAME.test(key) || value.includes('\0')) ?? [];
    return name === undefined ? undefined : `${JSON.stringify(name)} is not a valid variable.`;
  }
  const url = URL.parse(launch.url);
  if (url?.username || url?.password) return 'Its URL holds a login. Put that in an Authorization header.';
  if (!destinationOf(url)) return 'Its URL must be a whole http:// or https:// address.';
  const [name] = entries.find(([key, value]) => !HEADER_NAME.test(key) || !HEADER_VALUE.test(value)) ?? [];
  return name === undefined ? undefined : `${JSON.stringify(name)} is not a valid header.`;
}

/** A server's errors often quote the key that it was given, and everyone in a session reads them. */
export function withoutSecrets(text: string, { source, values }: Definition): string {
  const secrets =
    source === 'admin' ? Object.values(values).flatMap((value) => value.match(/\S{8,}/g) ?? []) : [];
  return secrets.reduce((shown, secret) => shown.replaceAll(secret, '[secret]'), text);
}
