import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { buffer, text } from 'node:stream/consumers';
import { packageFile } from '@/server/platform/package-files';
import { Berth, type BerthOptions } from './berth';
import { freePort } from './listen';

interface Options {
  env?: BerthOptions['env'];
  input?: Uint8Array;
  /** A program, with its arguments, that runs the command. */
  within?: string[];
}

export interface Outcome {
  code: number | null;
  bytes: Buffer;
  stdout: string;
  stderr: string;
}

/** Runs the built `berth` command to its end, with this server's folder and settings. */
export async function runBerth(berth: Berth, words: string[], options: Options = {}): Promise<Outcome> {
  const [program = '', ...args] = [
    ...(options.within ?? []),
    process.execPath,
    packageFile('dist', 'berth.js'),
    ...words,
  ];
  const child = spawn(program, args, { cwd: berth.folder, env: { ...berth.env, ...options.env } });
  child.stdin.on('error', () => {}).end(options.input);
  const [bytes, stderr] = await Promise.all([buffer(child.stdout), text(child.stderr), once(child, 'close')]);
  return { code: child.exitCode, bytes, stdout: bytes.toString(), stderr };
}

/** One that has never run, and has no data folder yet. `restart` starts it. */
export async function newBerth(options: BerthOptions = {}): Promise<Berth> {
  return new Berth(await freePort(), options);
}
