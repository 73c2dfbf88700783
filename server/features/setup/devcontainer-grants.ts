// What a maintainer is shown of a dev container, and what such a list puts in force.
import type { StartCommand } from '@/lib/protocol/start';
import type { Grant } from '@/lib/protocol/trust';
import { canSet, type Devcontainer } from './devcontainer-file';

/** In the order in which they run. Stored trusts know `postCreateCommand` as "Run". */
const SET_UP = [
  ['Run first', 'onCreate'],
  ['Run next', 'updateContent'],
  ['Run', 'command'],
] as const;

export interface Granted {
  image?: string;
  command?: string;
  start?: StartCommand[];
  env?: Record<string, string>;
  ports?: number[];
}

export function devcontainerGrants(container: Omit<Devcontainer, 'warnings'>): Grant[] {
  const { image, start = [], env = {}, ports = [] } = container;
  const variables = Object.entries(env).filter(([name]) => canSet(name));
  const all = (kind: string, texts: (string | undefined)[]): Grant[] =>
    texts.flatMap((text) => (text ? [{ kind, text }] : []));
  return [
    ...all('Image', [image]),
    ...SET_UP.flatMap(([kind, key]) => all(kind, [container[key]])),
    ...all(
      'Start',
      start.map(({ name, command }) => `${name}: ${command}`),
    ),
    ...all('Variable', variables.map(([name, value]) => `${name}=${value}`).sort()),
    ...all('Port', ports.map(String)),
  ];
}

export function grantedBy(grants: Grant[]): Granted {
  const texts = (wanted: string): string[] =>
    grants.filter(({ kind }) => kind === wanted).map(({ text }) => text);
  const pairs = (kind: string, sign: string): [string, string][] =>
    texts(kind).map((text) => [
      text.slice(0, text.indexOf(sign)),
      text.slice(text.indexOf(sign) + sign.length),
    ]);
  const scripts = SET_UP.flatMap(([kind]) => texts(kind));
  const start = pairs('Start', ': ').map(([name, command]) => ({ name, command }));
  const env = pairs('Variable', '=');
  const ports = texts('Port').map(Number);
  return {
    image: texts('Image')[0],
    command: scripts.length > 1 ? scripts.map((script) => `(${script}) || exit`).join('\n') : scripts[0],
    start: start.length > 0 ? start : undefined,
    env: env.length > 0 ? Object.fromEntries(env) : undefined,
    ports: ports.length > 0 ? ports : undefined,
  };
}
