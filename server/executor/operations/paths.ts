import { statSync } from 'node:fs';
import { matchPaths, pathKinds } from '@/lib/executor/paths';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { bestMatches } from '@/lib/text/best-matches';
import { spelledOnDisk } from '@/server/executor/files/spelling';
import { type Handler, handle } from '@/server/executor/handler';
import { PathList } from '@/server/executor/search/path-list';

const workspace = new PathList(WORKSPACE);

function kindOf(path: string): 'file' | 'folder' | null {
  try {
    const found = statSync(spelledOnDisk(path).written, { throwIfNoEntry: false });
    return found ? (found.isDirectory() ? 'folder' : 'file') : null;
  } catch {
    return null;
  }
}

export const pathHandlers: Handler[] = [
  handle(matchPaths, async ({ query, limit }) => ({
    paths: bestMatches(await workspace.paths(), query, limit),
  })),
  handle(pathKinds, ({ paths }) => ({ kinds: paths.map(kindOf) })),
];
