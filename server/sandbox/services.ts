import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import type { Limits } from '@/lib/protocol/setup';
import type { ImageWork } from './image-source';
import { writerTo } from './streams';

export interface Healthcheck {
  /** A program and its arguments. */
  test: string[];
  intervalMs: number;
  timeoutMs: number;
  retries: number;
  startPeriodMs: number;
}

/** A container beside a sandbox. It shares the sandbox's network namespace, so it has loopback and nothing else. */
export interface ServiceSpec {
  name: string;
  /** Other names that it goes by: its `container_name`, `hostname` and network aliases. */
  aliases: string[];
  image: string;
  env: Record<string, string>;
  entrypoint?: string[];
  command?: string[];
  user?: string;
  workingDir?: string;
  /** It listens on `target`. A `published` port that differs is forwarded there. */
  ports: { target: number; published: number }[];
  /** `none` turns the image's own check off. */
  healthcheck?: Healthcheck | 'none';
  dependsOn: { name: string; until: 'started' | 'healthy' | 'completed' }[];
  /** Services that name one volume share it. */
  volumes: { name: string; target: string; readOnly: boolean }[];
  tmpfs: string[];
  /** Copies of the default branch's files, each with its absolute path in the container. */
  files: { target: string; content: Uint8Array; executable: boolean }[];
}

const LEAST_MEMORY_MB = 256;
/** How long a service has to end by itself. */
export const STOP_SECONDS = 5;

/** Together a sandbox's services may take as much memory again as it does. */
export function limitsOfEach({ memoryMb, cpus }: Limits, count: number): Limits {
  return { memoryMb: Math.max(LEAST_MEMORY_MB, Math.floor(memoryMb / count)), cpus };
}

export function hostNamesOf(services: ServiceSpec[]): string[] {
  return [...new Set(services.flatMap(({ name, aliases }) => [name, ...aliases]))];
}

/** Changes with anything in it. */
export function fingerprintOf({ files, ...rest }: ServiceSpec): string {
  const hash = createHash('sha256').update(JSON.stringify(rest));
  for (const { content, ...file } of files)
    hash.update(JSON.stringify([file, content.length])).update(content);
  return hash.digest('hex').slice(0, 16);
}

/** Its own, and one for each folder that its image keeps data in. No compose file's volume has a colon in its name. */
export function volumesOf(service: ServiceSpec, ofImage: string[]): ServiceSpec['volumes'] {
  const plain = (path: string): string => posix.resolve('/', path);
  const taken = [...service.volumes.map(({ target }) => target), ...service.tmpfs].map(plain);
  const unnamed = ofImage.map(plain).filter((target) => !taken.includes(target));
  return [
    ...service.volumes,
    ...unnamed.map((target) => ({ name: `${service.name}:${target}`, target, readOnly: false })),
  ];
}

/** What an image says of itself, as far as the back end can tell. */
export interface ImageFacts {
  ports: number[];
  healthcheck?: Healthcheck;
  /** Where its volumes are, on a back end that does not limit their size. */
  dataFolders?: string[];
}

export type ContainerState =
  { phase: 'absent' | 'waiting' | 'running' } | { phase: 'exited'; code: number; outOfMemory: boolean };

export interface LogLine {
  /** Later lines have later ones, also as text. */
  at: string;
  text: string;
}

/** Reads a log that has a time in front of each line, as engines and clusters give it. */
export function logLinesIn(log: string): LogLine[] {
  return [...log.matchAll(/^(\S+) ([^\n]*)/gm)].map(([, at = '', text = '']) => ({
    at,
    text: text.trimEnd(),
  }));
}

/** Passes on what `source` gave, and holds `source` back while `sink` is full. */
export function pacedWriter(source: { pause(): unknown; resume(): unknown }, sink: Writable): Writable {
  let waiting = false;
  return writerTo((chunk) => {
    if (sink.write(chunk) || waiting) return;
    waiting = true;
    source.pause();
    sink.once('drain', () => {
      waiting = false;
      source.resume();
    });
  });
}

export interface ServiceCommand {
  command: string[];
  env?: Record<string, string>;
  user?: string;
  workingDir?: string;
  terminal?: { rows: number; columns: number };
  input?: Readable;
  /** The command waits while either is full. They are not ended. */
  output: Writable;
  errors: Writable;
  signal: AbortSignal;
}

/**
 * A back end's part in services: single containers beside a running sandbox. Order and health are decided above it.
 * The back end's own `stop` and `remove` take the services along. Failures are `SandboxError`s that name the cause.
 */
export interface ServiceHost {
  /** Makes their names resolve in the sandbox, and removes any other service's container. Its volumes stay. */
  declare(id: string, services: ServiceSpec[]): Promise<void>;
  /** Gets the image if need be. A container that runs already, and is as specified, is left alone. */
  start(id: string, service: ServiceSpec, limits: Limits, work: ImageWork): Promise<ImageFacts>;
  /** Rejects if it will never run. */
  state(id: string, service: ServiceSpec): Promise<ContainerState>;
  logs(id: string, service: ServiceSpec, lines: number): Promise<LogLine[]>;
  /** Gives the exit code. */
  exec(id: string, service: ServiceSpec, command: ServiceCommand): Promise<number>;
  /** A back end without this cannot stop a service, or start it a second time, except with the whole sandbox. */
  stop?(id: string, service: ServiceSpec): Promise<void>;
  /** Ends them and empties their volumes, which no other service may have. Without `stop`, the sandbox's next start does. */
  erase(id: string, services: ServiceSpec[]): Promise<void>;
}
