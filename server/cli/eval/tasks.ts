// Reads a folder of tasks. Every fault in it is named before anything runs.
import { lstatSync, readdirSync, readFileSync, readlinkSync, statSync } from 'node:fs';
import { basename, isAbsolute, join, posix, resolve } from 'node:path';
import picomatch from 'picomatch';
import { messageOf } from '@/lib/protocol/errors';
import { MAX_SCRIPT_ARCHIVE_BYTES } from '@/lib/protocol/scripts';
import { MAX_MESSAGE_BYTES } from '@/lib/protocol/sessions';
import { EXIT, Failure } from '@/server/cli/exit';
import { decodeText } from '@/server/platform/encoding';
import type { Entry } from './scripts';

export const TEST_SCRIPT = 'tests/test.sh';
const PARTS = ['instruction.md', 'workspace', 'tests'];
/** The most that tar adds to a file, with a long name. */
const ENTRY_BYTES = 2048;

export interface Task {
  /** Its path from the folder that was given. */
  name: string;
  folder: string;
  instruction: string;
}

export interface Filter {
  only?: string[];
  skip?: string[];
}

const kindOf = (path: string): 'folder' | 'file' | undefined => {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats?.isDirectory() ? 'folder' : stats?.isFile() ? 'file' : undefined;
};

const malformed = (message: string): Failure => new Failure(EXIT.usage, message);

export function readTasks(root: string, { only = [], skip = [] }: Filter = {}): Task[] {
  if (kindOf(root) !== 'folder')
    throw malformed(`${root} is not a folder. Name a task, or a folder of tasks.`);
  const all = taskFolders(root, '').map((path) => ({
    name: path || basename(resolve(root)),
    folder: join(root, path),
  }));
  const names = all.map(({ name }) => name);
  const fits = (name: string, pattern: string): boolean =>
    name === pattern || (pattern !== '' && picomatch.isMatch(name, pattern));
  const idle = [...only, ...skip].find((pattern) => !names.some((name) => fits(name, pattern)));
  if (idle !== undefined) throw malformed(`No task matches "${idle}". The tasks are: ${names.join(', ')}.`);
  const chosen = all
    .filter(({ name }) => only.length === 0 || only.some((pattern) => fits(name, pattern)))
    .filter(({ name }) => !skip.some((pattern) => fits(name, pattern)));
  if (chosen.length === 0) throw malformed('--skip leaves no task to run.');

  const faults: string[] = [];
  const tasks = chosen.flatMap(({ name, folder }) => {
    try {
      return [{ name, folder, instruction: checked(folder) }];
    } catch (error) {
      faults.push(`${folder}: ${messageOf(error)}`);
      return [];
    }
  });
  if (faults.length > 0) throw malformed(faults.join('\n'));
  return tasks;
}

/** A folder with no part of a task groups others. One that groups none counts as a task, and so is reported. */
function taskFolders(root: string, path: string): string[] {
  const names = readdirSync(join(root, path)).toSorted();
  const inside = names.filter(
    (name) => !/^(\.|__)/.test(name) && kindOf(join(root, path, name)) === 'folder',
  );
  if (inside.length === 0 || names.some((name) => PARTS.includes(name))) return [path];
  return inside.flatMap((name) => taskFolders(root, posix.join(path, name)));
}

/** Gives the instruction. */
function checked(folder: string): string {
  const instruction = textIn(folder, 'instruction.md', 'Write in it what the agent is to do.');
  textIn(folder, TEST_SCRIPT, 'Write a bash script there that exits with 0 when the task is solved.');
  if (kindOf(join(folder, 'workspace')) !== 'folder')
    throw new Error('The folder workspace is missing. Put the files to start from in it, or leave it empty.');
  entriesOf(folder, 'workspace');
  entriesOf(folder, 'tests');
  return instruction;
}

function textIn(folder: string, name: string, remedy: string): string {
  const path = join(folder, name);
  if (kindOf(path) !== 'file') throw new Error(`${name} is missing. ${remedy}`);
  if (statSync(path).size > MAX_MESSAGE_BYTES)
    throw new Error(`${name} is over the limit of 1 MB. Shorten it.`);
  const text = decodeText(readFileSync(path)).trim();
  if (text === '') throw new Error(`${name} is empty. ${remedy}`);
  if (text.includes('\0')) throw new Error(`${name} is not text. Save it as UTF-8.`);
  return text;
}

/** All that is in `folder/part`, byte for byte. A link stays a link, so none brings the tests into a workspace. */
export function entriesOf(folder: string, part: string): Entry[] {
  let size = 0;
  function read(path: string): Entry[] {
    const place = join(folder, path);
    const stats = path === part ? statSync(place) : lstatSync(place);
    size += ENTRY_BYTES + (stats.isFile() ? stats.size : 0);
    if (size > MAX_SCRIPT_ARCHIVE_BYTES)
      throw new Error(`${part} is over the limit of 100 MB. Leave out what can be installed or built.`);
    if (stats.isFile())
      return [{ path, content: readFileSync(place), executable: (stats.mode & 0o100) !== 0 }];
    if (stats.isDirectory()) {
      // The session has a repository of its own, and a task's history may hold its solution.
      const names = readdirSync(place).filter((name) => name !== '.git');
      return [{ path }, ...names.flatMap((name) => read(`${path}/${name}`))];
    }
    if (!stats.isSymbolicLink()) throw new Error(`${path} is not a file, a folder or a link. Remove it.`);
    const target = readlinkSync(place);
    if (isAbsolute(target) || !`${posix.join(path, '..', target)}/`.startsWith(`${part}/`))
      throw new Error(`${path} is a link that leaves ${part}. Put a copy in its place.`);
    return [{ path, target }];
  }
  return read(part);
}

/** Bash would take a byte order mark or a carriage return for part of a command. */
export function testsOf({ folder }: Task): Entry[] {
  return entriesOf(folder, 'tests').map((entry) =>
    entry.content && entry.path.endsWith('.sh')
      ? { ...entry, content: Buffer.from(decodeText(entry.content)), executable: true }
      : entry,
  );
}
