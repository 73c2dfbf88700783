// Runs git, by default on the store. Its input and output are Latin-1, one character a byte, so any file name survives.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { PassThrough, Readable } from 'node:stream';
import { buffer, text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { OperationFailure, STATE_FOLDER } from '@/lib/executor/operation';
import { WORKSPACE } from '@/lib/protocol/sandbox';

export const STORE = `${STATE_FOLDER}/checkpoints`;

export const DOT_GIT = `${WORKSPACE}/.git`;

/** The variables that say which repository git works on. */
export type Env = Record<string, string>;

/** Not for what a checkpoint must hold itself: git writes no object that it finds there. */
export const BORROWING = {
  GIT_ALTERNATE_OBJECT_DIRECTORIES: `${DOT_GIT}/objects`,
  GIT_SHALLOW_FILE: `${DOT_GIT}/shallow`,
};
/** The workspace's own. */
export const REPOSITORY = { GIT_DIR: DOT_GIT };

const CONFIG = [
  'core.bare=false',
  'core.compression=1',
  `core.excludesFile=${WORKSPACE}/.git/info/exclude`,
  'core.fsmonitor=false',
  'core.hooksPath=/dev/null',
  'core.logAllRefUpdates=false',
  'core.protectNTFS=false',
  'merge.directoryRenames=false',
  'user.name=Berth',
  'user.email=berth@localhost',
].flatMap((setting) => ['-c', setting]);

const ENVIRONMENT = {
  // The agent can put a git of its own in the home folder.
  PATH: process.env.PATH?.split(':')
    .filter((folder) => !folder.startsWith('/home/'))
    .join(':'),
  GIT_DIR: STORE,
  GIT_WORK_TREE: WORKSPACE,
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_LITERAL_PATHSPECS: '1',
  // The same files then make the same commit.
  GIT_AUTHOR_DATE: '@1 +0000',
  GIT_COMMITTER_DATE: '@1 +0000',
  LC_ALL: 'C',
};

interface Options {
  input?: string | AsyncIterable<Uint8Array>;
  env?: Env;
  /** An exit status that is no failure. */
  allow?: number;
  /** Gets the output, which is then not returned. */
  send?: (bytes: Uint8Array) => Promise<void>;
}

export async function git(args: string[], { input = '', env, allow, send }: Options = {}): Promise<string> {
  const child = spawn('git', [...CONFIG, ...args], { cwd: WORKSPACE, env: { ...ENVIRONMENT, ...env } });
  const source = typeof input === 'string' ? Readable.from([Buffer.from(input, 'latin1')]) : input;
  // If git stops reading or its input is cut, its exit code tells.
  pipeline(source, child.stdin).catch(() => {});
  const forward = async (): Promise<string> => {
    if (!send) return (await buffer(child.stdout)).toString('latin1');
    for await (const bytes of child.stdout) await send(bytes);
    return '';
  };
  const [output, errors] = await Promise.all([forward(), text(child.stderr), once(child, 'close')]);
  if (child.exitCode === 0 || child.exitCode === allow) return output;
  if (errors.includes('No space left')) throw new OperationFailure('no_space', "The sandbox's disk is full.");
  throw new OperationFailure('failed', `git ${args[0]} failed: ${errors.trim().slice(-500)}`);
}

/** One command's output is the other's input, and is never in memory as a whole. */
export async function piped(from: [string[], Options], to: [string[], Options]): Promise<string> {
  const pipe = new PassThrough();
  const send = (bytes: Uint8Array): Promise<void> => new Promise((sent) => pipe.write(bytes, () => sent()));
  const writing = git(from[0], { ...from[1], send }).finally(() => pipe.end());
  const [, output] = await Promise.all([writing, git(to[0], { ...to[1], input: pipe })]);
  return output;
}

/** The object that each name stands for, if there is one. */
export async function resolve(names: string[], env?: Env): Promise<(string | undefined)[]> {
  const answers = await git(['cat-file', '--batch-check=%(objectname)'], { input: linesOf(names), env });
  return answers.split('\n', names.length).map((answer) => (answer.includes(' ') ? undefined : answer));
}

/** The best ancestor that `commit` shares with a merge of the others. None if any of them is missing. */
export async function mergeBase(commit: string, others: string[], env: Env): Promise<string | undefined> {
  return (await git(['merge-base', commit, ...others], { env }).catch(() => '')).trim() || undefined;
}

export async function isMergedIn(commit: string, heads: string[], env: Env): Promise<boolean> {
  return heads.includes(commit) || (await mergeBase(commit, heads, env)) === commit;
}

export const linesOf = (lines: string[]): string => lines.map((line) => `${line}\n`).join('');
export const entriesOf = (output: string): string[] => output.split('\0').slice(0, -1);
export const listOf = (entries: string[]): string => entries.map((entry) => `${entry}\0`).join('');

/** For `node:fs`. */
export const onDisk = (path: string, root = WORKSPACE): Buffer => Buffer.from(`${root}/${path}`, 'latin1');

/** For people. */
export const shown = (path: string): string => Buffer.from(path, 'latin1').toString();

/** For git. */
export const raw = (text: string): string => Buffer.from(text).toString('latin1');

/** From the outermost in. */
export function foldersAbove(path: string): string[] {
  return [...path.matchAll(/\/(?=.)/gs)].map(({ index }) => path.slice(0, index));
}
