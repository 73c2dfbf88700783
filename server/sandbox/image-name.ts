import type { Destination } from './network/destination';

/** The repository of the images that are built from projects' Dockerfiles. */
export const BUILT_IMAGES = 'berth-project';

const REGISTRY = /^(localhost|[\w-]+(?:\.[\w-]+)+|[\w-]+(?=:\d+\/))(?::(\d{1,5}))?\//;
const PART = String.raw`[a-z\d]+(?:(?:[._]|__|-+)[a-z\d]+)*`;
const REFERENCE = new RegExp(
  String.raw`^(${PART}(?:/${PART})*)(?::\w[\w.-]{0,127})?(?:@sha256:[a-f\d]{64})?$`,
);

/** Completes "The image NAME ...", if a project cannot name it. */
export function imageNameFault(name: string): string | undefined {
  const path = name.length > 255 ? undefined : REFERENCE.exec(name.replace(REGISTRY, ''))?.[1];
  if (path === undefined) return 'is not a name such as node:24 or registry.example/team/tools:1.2';
  // The engine takes the start of an id for a name, which would find any image that it has.
  if (/^(sha256:.*|[a-f\d]+)$/.test(name)) return 'reads as an id. Give its name and tag';
  return path.split('/').at(-1) === BUILT_IMAGES ? "is built from a project's Dockerfile" : undefined;
}

/** Nothing for an image of the default registry. */
export function registryOf(name: string): Destination | undefined {
  const [, host, port = '443'] = REGISTRY.exec(name) ?? [];
  return host === undefined ? undefined : { host: host.toLowerCase(), port: Number(port) };
}

const DOCKER_HUB = 'docker.io';

/** As logins are filed. Nothing if it is no host. */
export function registryNamed(written: string): string | undefined {
  const host = written
    .trim()
    .toLowerCase()
    .replace(/^https?:\/\//, '')
    .replace(/(\/v[12])?\/?$/, '');
  if (host.length > 255 || REGISTRY.exec(`${host}/`)?.[0] !== `${host}/`) return undefined;
  return /^((index|registry-1)\.docker\.io|hub\.docker\.com)$/.test(host) ? DOCKER_HUB : host;
}

/** The same for every way of writing an image's name, and for all of its tags. */
export function placeOf(name: string): { registry: string; repository: string } {
  const prefix = REGISTRY.exec(name)?.[0] ?? '';
  const registry = registryNamed(prefix) ?? DOCKER_HUB;
  const path = name.slice(prefix.length).replace(/[:@].*/s, '');
  const official = registry === DOCKER_HUB && !path.includes('/') ? 'library/' : '';
  return { registry, repository: `${registry}/${official}${path}` };
}
