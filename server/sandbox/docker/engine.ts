import { statSync } from 'node:fs';
import { createInterface } from 'node:readline';
import Docker from 'dockerode';
import { z } from 'zod';
import { messageOf } from '@/lib/protocol/errors';
import { SandboxError } from '@/server/sandbox/sandbox';
import { findEndpoint } from './endpoint';

const ANSWER_MS = 10_000;

const engineInfo = z.object({
  OSType: z.string(),
  Architecture: z.string(),
  NCPU: z.number(),
  MemoryLimit: z.boolean().default(false),
  CpuCfsQuota: z.boolean().default(false),
  PidsLimit: z.boolean().default(false),
});
export type EngineInfo = z.infer<typeof engineInfo>;

const systemError = z.object({ code: z.string() });

export interface Engine {
  docker: Docker;
  info: EngineInfo;
}

/** Nothing listens at the address, as against an engine that is there and cannot be used. */
export class NoEngine extends SandboxError {}

export async function connectEngine(dockerHost: string | undefined): Promise<Engine> {
  const { address, options } = findEndpoint(dockerHost, process.env);
  try {
    const info = engineInfo.parse(await new Docker({ ...options, timeout: ANSWER_MS }).info());
    if (info.OSType !== 'linux') throw new Error('it does not run Linux containers');
    return { docker: new Docker(options), info };
  } catch (error) {
    const cause = messageOf(error).trim();
    const { code } = systemError.safeParse(error).data ?? {};
    if (code === 'ENOENT' || code === 'ECONNREFUSED')
      throw new NoEngine(
        `No Docker engine answers at ${address} (${cause}). Start Docker, or set DOCKER_HOST.`,
      );
    const advice = code === 'EACCES' ? accessAdvice(options.socketPath) : 'Mend that, or set DOCKER_HOST.';
    throw new SandboxError(`The Docker engine at ${address} cannot be used (${cause}). ${advice}`);
  }
}

/** By number, since the group has another name or none inside a container. */
function accessAdvice(socketPath = ''): string {
  try {
    const { gid } = statSync(socketPath);
    return `Add this user to the socket's group ${gid}, which is usually named docker. With compose, set DOCKER_GID=${gid}.`;
  } catch {
    return 'Let this user into the folder of the socket.';
  }
}

/** Rethrows. An engine that has stopped since it was found would otherwise show as a missing file. */
export function nameAbsentEngine(error: unknown): never {
  if (!(error instanceof Error && 'syscall' in error && error.syscall === 'connect')) throw error;
  throw new SandboxError(`The Docker engine does not answer (${messageOf(error)}). Try again once it runs.`);
}

/** The engine's processor, by the name that Node gives it. */
export function engineArch({ Architecture }: EngineInfo): string {
  return { x86_64: 'x64', amd64: 'x64', aarch64: 'arm64' }[Architecture] ?? Architecture;
}

export const UNCHANGED = 304;
export const MISSING = 404;
export const CONFLICT = 409;

/** Gives `undefined` when the engine answers with one of these statuses. */
export async function unless<T>(statuses: number[], request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (error instanceof Error && 'statusCode' in error && statuses.includes(Number(error.statusCode)))
      return;
    throw error;
  }
}

const progressLine = z.object({
  stream: z.string().optional(),
  status: z.string().optional(),
  id: z.string().optional(),
  error: z.string().optional(),
});

/** Reads a pull, import or build to its end. These answer 200 and report a failure in the stream. */
export async function follow(
  stream: NodeJS.ReadableStream,
  onLine: (line: z.infer<typeof progressLine>) => void = () => {},
): Promise<void> {
  for await (const text of createInterface({ input: stream, crlfDelay: Infinity })) {
    if (!text.trim()) continue;
    const line = progressLine.parse(JSON.parse(text));
    if (line.error) throw new Error(line.error);
    onLine(line);
  }
}
