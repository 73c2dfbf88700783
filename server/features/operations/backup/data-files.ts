// Copies files of a data folder that a server may be changing.
import { open, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { REPOSITORY_FOLDERS } from './format';
import type { BackupWriter } from './writer';

const UNFINISHED = /\.lock$|^objects\/.*\/\.?tmp[-_]/;

function unlessGone(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ENOENT') throw error;
}

/** Gives false if there is no such file. */
export async function addFile(writer: BackupWriter, name: string, path: string): Promise<boolean> {
  const handle = await open(path).catch(unlessGone);
  if (handle) await writer.add(name, handle.createReadStream());
  return handle !== undefined;
}

export async function addRepositories(writer: BackupWriter, dataDir: string): Promise<void> {
  for (const folder of REPOSITORY_FOLDERS) {
    const names = (await readdir(join(dataDir, folder)).catch(unlessGone)) ?? [];
    for (const name of names)
      if (name.endsWith('.git')) await addRepository(writer, dataDir, `${folder}/${name}`);
  }
}

/**
 * Git writes objects before the refs to them, and a packed copy before it deletes a loose one. Reading in the
 * opposite order, until no new object appears, gives a whole repository even during a fetch or a repack.
 */
async function addRepository(writer: BackupWriter, dataDir: string, name: string): Promise<void> {
  const folder = join(dataDir, name);
  const seen = new Set<string>();
  const addNew = async (under: string, skipped?: string): Promise<boolean> => {
    const files = (await filesIn(folder, under, skipped)).filter((file) => !seen.has(file));
    for (const file of files) {
      seen.add(file);
      if (!UNFINISHED.test(file)) await addFile(writer, `${name}/${file}`, join(folder, file));
    }
    return files.length > 0;
  };
  await addNew('refs');
  await addNew('', 'objects');
  while (await addNew('objects'));
}

async function filesIn(root: string, under: string, skipped?: string): Promise<string[]> {
  const entries = (await readdir(join(root, under), { withFileTypes: true }).catch(unlessGone)) ?? [];
  const files: string[][] = [];
  for (const entry of entries) {
    const path = join(under, entry.name);
    if (entry.isFile()) files.push([path]);
    else if (entry.isDirectory() && path !== skipped) files.push(await filesIn(root, path));
  }
  return files.flat();
}
