// What stands at a path, now or in a baseline. Paths are relative to the workspace, and links are never followed.
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { OperationFailure } from '@/lib/executor/operation';
import { MAX_EDIT_BYTES } from '@/lib/executor/text';
import { type FileVersion, imageType } from '@/lib/protocol/changes';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { chunksOf, hashOf } from '@/server/executor/files/load';
import { realPath } from '@/server/executor/files/real-path';
import { saveFile } from '@/server/executor/files/save';
import { textFile } from '@/server/executor/text/text-file';
import { BOM, detectEncoding } from '@/server/platform/encoding';
import type { Git } from './git';

const GIT_KINDS: Record<string, Entry['kind']> = { '10': 'file', '12': 'link', '16': 'repository' };
/** Two versions, escaped, must fit in one reply. */
const MAX_SHOWN_BYTES = 3 * 1024 * 1024;
const ENDINGS = [
  ['CRLF', /\r\n/],
  ['LF', /(?<!\r)\n/],
  ['CR', /\r(?!\n)/],
] as const;

export interface Content {
  /** A link's bytes are its target. */
  kind: 'file' | 'link' | 'repository';
  mode: number;
  bytes(): Promise<Buffer> | Buffer;
}

export interface Entry extends Content {
  hash: string;
  size: number;
}

export const isExecutable = ({ kind, mode }: Content): boolean => kind === 'file' && (mode & 0o100) !== 0;

const isBehindLink = (file: string): boolean => realPath(dirname(file)) !== dirname(file);

function statOf(file: string): fs.Stats | undefined {
  try {
    return isBehindLink(file) ? undefined : fs.lstatSync(file);
  } catch {
    return undefined;
  }
}

export function stampOf(path: string): string {
  const stats = statOf(join(WORKSPACE, path));
  return stats ? `${stats.size}-${stats.ctimeMs}` : '';
}

export function presentEntry(path: string): Entry | null {
  const file = join(WORKSPACE, path);
  const stats = statOf(file);
  if (!stats) return null;
  const facts = { size: stats.size, mode: stats.mode & 0o777 };
  if (stats.isSymbolicLink()) {
    const target = fs.readlinkSync(file, 'buffer');
    return { ...facts, kind: 'link', hash: `link-${hashOf([target])}`, bytes: () => target };
  }
  if (stats.isFile()) {
    // Hashing a very large file would hold up the executor.
    const hash = stats.size > MAX_EDIT_BYTES ? stampOf(path) : hashOf(chunksOf(file));
    return { ...facts, kind: 'file', hash, bytes: () => fs.readFileSync(file) };
  }
  const isRepository = stats.isDirectory() && fs.existsSync(join(file, '.git'));
  return isRepository ? { ...facts, kind: 'repository', hash: '', bytes: () => Buffer.alloc(0) } : null;
}

export async function earlierEntry(git: Git, tree: string, path: string): Promise<Entry | null> {
  const [mode = '', , hash = '', size] = String(await git(['ls-tree', '-z', '-l', tree, '--', path])).split(
    /\s+/,
  );
  const kind = GIT_KINDS[mode.slice(0, 2)];
  if (!kind) return null;
  // A file is read as a checkout would write it, with the line endings that its attributes ask for.
  const read = ['cat-file', ...(kind === 'file' ? ['--filters', `--path=${path}`] : ['blob']), hash];
  return { kind, hash, size: Number(size) || 0, mode: parseInt(mode, 8) & 0o777, bytes: () => git(read) };
}

/** Makes `bytes` the file or link at `path`. */
export async function put(
  path: string,
  { kind, mode }: Omit<Content, 'bytes'>,
  bytes: Buffer,
): Promise<void> {
  const file = join(WORKSPACE, path);
  const present = statOf(file);
  if (isBehindLink(file) || present?.isDirectory()) {
    throw new OperationFailure(
      'exists',
      `A folder or a link now stands in the way of ${path}. Move it first.`,
    );
  }
  if (present && (kind === 'link' || !present.isFile())) fs.rmSync(file);
  if (kind === 'link') {
    fs.mkdirSync(dirname(file), { recursive: true });
    fs.symlinkSync(bytes, file);
  } else {
    await saveFile(file, [bytes], undefined);
    fs.chmodSync(file, mode);
  }
}

/** As git does, it also removes the folders that this leaves empty. */
export function remove(path: string): void {
  const file = join(WORKSPACE, path);
  if (statOf(file)?.isDirectory() !== false) return;
  fs.rmSync(file);
  for (let folder = dirname(file); folder !== WORKSPACE; folder = dirname(folder)) {
    if (fs.readdirSync(folder).length > 0) return;
    fs.rmdirSync(folder);
  }
}

/** An entry as a reviewer sees it. */
export async function versionOf(path: string, entry: Entry | null): Promise<FileVersion | null> {
  if (!entry) return null;
  const facts = { hash: entry.hash, size: entry.size, executable: isExecutable(entry) };
  if (entry.kind === 'repository') return { ...facts, kind: 'repository' };
  const bytes = entry.size > MAX_SHOWN_BYTES ? undefined : await entry.bytes();
  // A checkout filter can make a file larger than git has it.
  facts.size = bytes?.length ?? entry.size;
  if (!bytes || bytes.length > MAX_SHOWN_BYTES) return { ...facts, kind: 'large' };
  if (entry.kind === 'link') return { ...facts, kind: 'link', text: bytes.toString() };

  const extension = /\.(\w+)$/.exec(path)?.[1]?.toLowerCase().replace('jpg', 'jpeg');
  const mediaType = imageType.safeParse(`image/${extension}`).data;
  if (mediaType) return { ...facts, kind: 'image', mediaType, data: bytes.toString('base64') };

  const codec = detectEncoding(bytes);
  if (!codec) return { ...facts, kind: 'binary' };
  const { raw, text } = textFile(bytes, codec);
  const endings = ENDINGS.filter(([, pattern]) => pattern.test(raw));
  return {
    ...facts,
    kind: 'text',
    text,
    format: codec.name.toUpperCase() + (raw.startsWith(BOM) ? ' with BOM' : ''),
    endings: endings.length > 1 ? 'mixed' : endings[0]?.[0],
  };
}
