import pLimit from 'p-limit';
import { api, withQuery } from '@/components/platform/api';
import {
  type EditorText,
  editorText,
  type FolderListing,
  folderListing,
  pathMatches,
  savedFile,
} from '@/lib/protocol/files';
import { type FoundText, foundText, type TextSearch } from '@/lib/protocol/text-search';

/** A session's files. Paths are relative to the workspace, and `''` is its root. */
export type WorkspaceFiles = {
  list(folder: string): Promise<FolderListing>;
  read(path: string): Promise<EditorText>;
  /** `hash` is the version that the text is based on, or null for a new file. Gives the new hash. */
  save(path: string, text: string, hash: string | null): Promise<string>;
  bytes(path: string): Promise<Blob>;
  /** Without `replace`, fails with 412 if the file exists. */
  upload(path: string, bytes: Blob, options: { replace: boolean; signal: AbortSignal }): Promise<unknown>;
  /** The paths that best fit some letters. A folder's ends in a slash. */
  match(query: string, limit: number, signal?: AbortSignal): Promise<string[]>;
  search(search: TextSearch, signal: AbortSignal): Promise<FoundText>;
  makeFolder(path: string): Promise<void>;
  move(from: string, to: string): Promise<void>;
  remove(path: string): Promise<void>;
};

export function workspaceFiles(sessionId: string): WorkspaceFiles {
  const at = (route: string, path: string): string => withQuery(`/sessions/${sessionId}/${route}`, { path });
  // Reads wait for the sandbox, and must not hold all six of a browser's connections while they do.
  const limit = pLimit(4);
  return {
    list: (folder) => limit(() => api.get(at('folder', folder), folderListing)),
    read: (path) => limit(() => api.get(at('text', path), editorText)),
    save: async (path, text, hash) =>
      (await api.exchange('PUT', at('text', path), { text, hash }, savedFile)).hash,
    bytes: (path) =>
      limit(async () => (await api.raw('GET', at('file', path), undefined, { cache: 'no-cache' })).blob()),
    upload: (path, bytes, { replace, signal }) =>
      api.raw('PUT', at('file', path), bytes, { signal, headers: replace ? {} : { 'if-none-match': '*' } }),
    async match(query, most, signal) {
      const url = withQuery(`/sessions/${sessionId}/paths`, { query, limit: most });
      return (await api.get(url, pathMatches, signal)).paths;
    },
    search: (search, signal) =>
      api.exchange('POST', `/sessions/${sessionId}/find`, search, foundText, signal),
    makeFolder: (path) => api.send('POST', at('folder', path)),
    move: (from, to) => api.send('POST', `/sessions/${sessionId}/move`, { from, to }),
    remove: (path) => api.send('DELETE', at('file', path)),
  };
}
