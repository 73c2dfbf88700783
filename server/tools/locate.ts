import { posix } from 'node:path';
import { findPaths } from '@/lib/executor/files';
import { HOME, OUTPUT_FOLDER, SCRATCH, SCRATCH_OUTPUT_FOLDER, STATE_FOLDER } from '@/lib/executor/operation';
import { spelledOut } from '@/lib/text/lookalikes';
import { fitsPath, type PathPattern, segmentsOf } from '@/lib/text/wildcards';
import { PATH_FIELDS, type Reading, readingsOf, slipIn } from '@/server/permissions/path-forms';
import { ToolFailure } from './tool';
import type { ToolRunner, ValidCall } from './tool-runner';

const MAX_PATH_CHARS = 4096;
const BERTHS_OWN = [`${STATE_FOLDER}/**`, `${SCRATCH}/berth-*/**`].map(segmentsOf);

export interface Location {
  /** Absolute, but with its symlinks as the model wrote them. */
  written: string;
  resolved: string;
  /** Set if the call's input names another place than the one that was meant. */
  corrected?: { input: unknown; note: string };
}

export function isInside(folder: string, path: string): boolean {
  return path === folder || path.startsWith(`${folder}/`);
}

/** Where a file tool's path leads. Of the ways to read it, the most literal one that exists holds. */
export async function locate(
  { tool, input }: ValidCall,
  { sandbox, root, state: { cwd } }: ToolRunner,
  signal: AbortSignal,
): Promise<Location | undefined> {
  const touches = tool.touches(input);
  const writes = 'writes' in touches;
  const path = writes ? touches.writes : 'reads' in touches ? touches.reads : null;
  if (path === null) return undefined;
  if (path.includes('\0')) throw new ToolFailure('A path cannot contain a NUL character.');
  if (path.length > MAX_PATH_CHARS) throw new ToolFailure(`A path has ${MAX_PATH_CHARS} characters at most.`);

  const readings = readingsOf(path);
  const paths = readings.map((reading) => posix.resolve(cwd, reading.path));
  const { found } = await sandbox.call(findPaths, { paths }, { signal });
  const options = readings.flatMap((reading, index) =>
    found[index] ? [{ ...reading, ...found[index] }] : [],
  );
  const { written, resolved, lines } = choose(options, writes);
  confine(path, resolved, root, writes);
  if (written === posix.resolve(cwd, path)) return { written, resolved };

  const fields = Object.entries(input ?? {}).map(([name, value]) => [
    name,
    PATH_FIELDS.includes(name) ? written : value,
  ]);
  const corrected = {
    input: tool.withPath?.(input, { path: written, lines }) ?? Object.fromEntries(fields),
    note: `The path was taken as ${spelledOut(written)}.`,
  };
  return { written, resolved, corrected };
}

function choose<Option extends Reading & { missing: number }>(all: Option[], toBeMade: boolean): Option {
  const namesFound = ({ path, missing }: Option): number => Math.max(0, segmentsOf(path).length - missing);
  // Where a folder is called `workspace` or `@types`, a new file in it must not be taken for one elsewhere.
  const startExists = all.some((option) => !option.isGuess && namesFound(option) > 0);
  const options = all.filter(({ changesStart }) => !(changesStart && startExists));
  const existing = options.find(({ missing }) => missing === 0);
  if (existing) return existing;

  const best = options
    .filter(({ isGuess }) => !(isGuess && toBeMade))
    .reduce((one, next) => (namesFound(next) >= namesFound(one) ? next : one));
  // The names that exist are beyond doubt, however odd.
  const lacking = segmentsOf(best.path).slice(-best.missing).join('/') + (best.path.endsWith('/') ? '/' : '');
  const slip = slipIn(namesFound(best) > 0 ? `./${lacking}` : best.path, toBeMade);
  if (slip) throw new ToolFailure(`Nothing was done: ${spelledOut(best.path)} ${slip}.`);
  return best;
}

function confine(path: string, resolved: string, root: string, writing: boolean): void {
  const subject = resolved === path ? `${path} is` : `${path} leads to ${resolved}, which is`;
  if (![root, HOME, SCRATCH].some((folder) => isInside(folder, resolved))) {
    throw new ToolFailure(
      `${subject} outside the workspace. File tools work in ${root}, ${SCRATCH} and ${HOME}; use Bash for the rest of the sandbox.`,
    );
  }
  if ((writing ? BERTHS_OWN : closedAround(resolved)).some((pattern) => fitsPath(pattern, resolved))) {
    throw new ToolFailure(`${subject} in ${STATE_FOLDER} or ${SCRATCH}/berth-*, which are Berth's own.`);
  }
}

/** Berth's own files, which a read or a search of this path must not reach. Saved output may be read. */
export function closedAround(path: string): PathPattern[] {
  const isOutput = [OUTPUT_FOLDER, SCRATCH_OUTPUT_FOLDER].some((folder) => isInside(folder, path));
  return !isOutput && [HOME, SCRATCH].some((folder) => isInside(folder, path)) ? BERTHS_OWN : [];
}
