import { accessSync, constants, lstatSync, readdirSync, readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { OperationFailure } from '@/lib/executor/operation';
import { asItLooks, spelledOut } from '@/lib/text/lookalikes';
import { errorCode } from '@/server/executor/failures';

const MAX_LINKS = 40;

/** Where a write to `path` would land: links are followed, also those whose target does not exist yet. */
export function realPath(path: string, linksFollowed = 0): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if (errorCode(error) !== 'ENOENT' && errorCode(error) !== 'ENOTDIR') throw error;
  }
  if (linksFollowed > MAX_LINKS) {
    throw new OperationFailure('invalid', `${path} leads into a loop of symbolic links.`);
  }
  const parent = realPath(dirname(path), linksFollowed);
  const entry = join(parent, basename(path));
  const target = linkTarget(entry);
  if (target === undefined) return entry;
  // Not `join`: it would drop a `..` that follows another link.
  return realPath(isAbsolute(target) ? target : `${parent}/${target}`, linksFollowed + 1);
}

function linkTarget(path: string): string | undefined {
  try {
    return readlinkSync(path);
  } catch {
    return undefined;
  }
}

/** A path with its names as the disk spells them, and how many of its last names do not exist. */
export function spelledOnDisk(path: string): { written: string; missing: number } {
  if (exists(path)) return { written: path, missing: 0 };
  const parent = spelledOnDisk(dirname(path));
  const written = join(parent.written, basename(path));
  if (parent.missing > 0) return { written, missing: parent.missing + 1 };
  if (exists(written)) return { written, missing: 0 };

  const looks = asItLooks(basename(path)).trim();
  const twins = namesIn(parent.written).filter((name) => asItLooks(name).trim() === looks);
  if (twins.length > 1) {
    const names = twins.map(spelledOut).join(', ');
    throw new OperationFailure('invalid', `${path} looks like each of these, so name one exactly: ${names}`);
  }
  return twins[0] ? { written: join(parent.written, twins[0]), missing: 0 } : { written, missing: 1 };
}

function exists(path: string): boolean {
  try {
    return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  } catch (error) {
    if (errorCode(error) === 'ENOTDIR') return false;
    throw error;
  }
}

export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    // The operation that follows says what is wrong with the folder.
    return [];
  }
}

export function nearestFolder(path: string): string {
  try {
    accessSync(`${path}/.`, constants.X_OK);
    return path;
  } catch {
    return dirname(path) === path ? '/' : nearestFolder(dirname(path));
  }
}
