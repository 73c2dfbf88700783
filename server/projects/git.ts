// Runs git on the server, only ever on Berth's own bare repositories, and with nothing of the server's environment.
import { spawn } from 'node:child_process';
import { devNull } from 'node:os';
import { pipeline, type Readable } from 'node:stream';
import { readUpTo } from '@/server/platform/fetch-over';
import { Refusal } from '@/server/platform/refusal';

export interface GitOptions {
  /** A bare repository. */
  folder: string;
  config?: Record<string, string>;
  env?: Record<string, string | undefined>;
  input?: string | Readable;
  timeoutMs?: number;
  signal?: AbortSignal;
}

/** The message is the end of git's standard error. */
export class GitError extends Error {
  constructor(
    message: string,
    readonly exitCode?: number,
  ) {
    super(message);
  }
}

export class GitTimeout extends GitError {}

const DEFAULT_TIMEOUT_MS = 60_000;
const ERROR_CHARACTERS = 4000;

const CONFIG = {
  'core.hooksPath': devNull,
  // Sessions that start together update the same refs.
  'core.filesRefLockTimeout': '5000',
  // Housekeeping stays inside the command, where the time limit reaches it.
  'gc.autoDetach': 'false',
  'maintenance.autoDetach': 'false',
};

function environment({ config, env }: GitOptions): NodeJS.ProcessEnv {
  const entries = Object.entries({ ...CONFIG, ...config });
  const variables: NodeJS.ProcessEnv = {
    PATH: process.env.PATH,
    // No .netrc, and no configuration of the user who runs Berth.
    HOME: devNull,
    GIT_CONFIG_GLOBAL: devNull,
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_DIR: '.',
    GIT_TERMINAL_PROMPT: '0',
    GIT_ALLOW_PROTOCOL: 'none',
    GIT_NO_LAZY_FETCH: '1',
    LC_ALL: 'C',
    GIT_CONFIG_COUNT: String(entries.length),
    ...env,
  };
  entries.forEach(([key, value], index) => {
    variables[`GIT_CONFIG_KEY_${index}`] = key;
    variables[`GIT_CONFIG_VALUE_${index}`] = value;
  });
  return variables;
}

/** Yields standard output. Leaving the loop early ends git. */
export async function* streamGit(args: string[], options: GitOptions): AsyncGenerator<Buffer> {
  const { folder, input, signal, timeoutMs = DEFAULT_TIMEOUT_MS } = options;
  signal?.throwIfAborted();
  // In a process group of its own, so that ssh and the HTTP helper end with it.
  const git = spawn('git', args, { cwd: folder, env: environment(options), detached: true });

  let running = true;
  let timedOut = false;
  let errorText = '';
  const ended = new Promise<number | null | Error>((resolve) => {
    git.once('error', resolve).once('close', resolve);
  }).finally(() => {
    running = false;
  });
  const stop = (): void => {
    try {
      if (running && git.pid) process.kill(-git.pid, 'SIGTERM');
    } catch {
      // It ended by itself just now.
    }
  };
  const timer = setTimeout(() => {
    timedOut = true;
    stop();
  }, timeoutMs);
  signal?.addEventListener('abort', stop);
  git.stderr.setEncoding('utf8').on('data', (text: string) => {
    errorText = (errorText + text).slice(-ERROR_CHARACTERS);
  });
  // If git exits without reading, its exit code tells why.
  git.stdin.on('error', () => {});
  if (typeof input === 'object') pipeline(input, git.stdin, () => {});
  else git.stdin.end(input);

  try {
    yield* git.stdout;
    const end = await ended;
    signal?.throwIfAborted();
    if (end instanceof Error) {
      throw new Refusal(503, 'no_git', `git could not run on the server (${end.message}). Is it installed?`);
    }
    if (timedOut) throw new GitTimeout(`git ${args[0]} took over ${timeoutMs / 1000} seconds.`);
    if (end !== 0) throw new GitError(errorText.trim() || `git ${args[0]} failed.`, end ?? undefined);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', stop);
    stop();
    await ended;
  }
}

/** Gives standard output, up to `maxBytes`. */
export async function gitBytes(args: string[], options: GitOptions, maxBytes = Infinity): Promise<Buffer> {
  return (await readUpTo(streamGit(args, options), maxBytes)).bytes;
}

export async function gitLines(args: string[], options: GitOptions): Promise<string[]> {
  return (await gitBytes(args, options)).toString().split('\n').filter(Boolean);
}
