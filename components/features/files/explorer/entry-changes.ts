import { hasStatus } from '@/components/platform/api';
import type { OpenFiles } from '@/components/platform/workspace/open-files';
import type { WorkspaceFiles } from '@/components/platform/workspace/workspace-files';
import { childOf, parentOf } from '@/components/platform/workspace/workspace-paths';
import type { Entry, NewEntry } from './rows';
import type { Folders } from './use-folders';

export type EntryChanges = {
  /** These two give the entry's path. */
  create: (entry: NewEntry, name: string) => Promise<string>;
  rename: (entry: Entry, name: string) => Promise<string>;
  remove: (entry: Entry) => Promise<void>;
};

/** Slashes in a name are fine: they make folders on the way. */
function pathFor(folder: string, name: string): string {
  if (name.split('/').some((part) => ['', '.', '..'].includes(part))) {
    throw new Error(`“${name}” is not a usable name: no part of it may be empty, “.” or “..”.`);
  }
  return childOf(folder, name);
}

/** Changes the workspace, then brings the tree and the tabs along. */
export function entryChanges(files: WorkspaceFiles, folders: Folders, editor: OpenFiles): EntryChanges {
  return {
    async create({ folder, kind }, name) {
      const path = pathFor(folder, name);
      if (kind === 'file') editor.typeAhead.holdFor(path);
      try {
        await (kind === 'folder' ? files.makeFolder(path) : files.save(path, '', null));
      } catch (error) {
        editor.typeAhead.take(path);
        throw hasStatus(error, 412) ? new Error(`${path} already exists.`) : error;
      }
      folders.expand(parentOf(path));
      await folders.refresh([folder]);
      return path;
    },

    async rename(entry, name) {
      const path = pathFor(parentOf(entry.path), name);
      await files.move(entry.path, path);
      void editor.moved(entry.path, path);
      folders.moved(entry.path, path);
      folders.expand(parentOf(path));
      await folders.refresh([parentOf(entry.path)]);
      return path;
    },

    async remove({ path }) {
      await files.remove(path);
      void editor.removed(path);
      folders.collapse(path);
      await folders.refresh([path]);
    },
  };
}
