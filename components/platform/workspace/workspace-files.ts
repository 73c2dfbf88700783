import pLimit from 'p-limit';
import { api } from '@/components/platform/api';
import { toastError } from '@/components/ui/toast';
import type { EditorText, FolderListing } from '@/lib/protocol/files';
import type { FoundText, TextSearch } from '@/lib/protocol/text-search';
import { nameOf } from './workspace-paths';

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

export function workspaceFiles(id: string): WorkspaceFiles {
  // Reads wait for the sandbox, and must not hold all six of a browser's connections while they do.
  const limit = pLimit(4);
  return {
    list: (path) => limit(() => api.get('/sessions/{id}/folder', { id, query: { path } })),
    read: (path) => limit(() => api.get('/sessions/{id}/text', { id, query: { path } })),
    save: async (path, text, hash) =>
      (await api.put('/sessions/{id}/text', { id, query: { path }, body: { text, hash } })).hash,
    bytes: (path) =>
      limit(async () =>
        (await api.bytes('/sessions/{id}/file', { id, query: { path }, cache: 'no-cache' })).blob(),
      ),
    upload: (path, body, { replace, signal }) =>
      api.put('/sessions/{id}/file', {
        id,
        query: { path },
        body,
        signal,
        headers: replace ? {} : { 'if-none-match': '*' },
      }),
    match: async (query, most, signal) =>
      (await api.get('/sessions/{id}/paths', { id, query: { query, limit: most }, signal })).paths,
    search: (body, signal) => api.post('/sessions/{id}/find', { id, body, signal }),
    makeFolder: (path) => api.post('/sessions/{id}/folder', { id, query: { path } }),
    move: (from, to) => api.post('/sessions/{id}/move', { id, body: { from, to } }),
    remove: (path) => api.delete('/sessions/{id}/file', { id, query: { path } }),
  };
}

const URL_LIFE_MS = 60_000;

export function saveAs(name: string, bytes: Blob): void {
  const href = URL.createObjectURL(bytes);
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), URL_LIFE_MS);
}

/** Fetches the file first, since a plain link that fails does not say why. */
export function download(files: WorkspaceFiles, path: string): void {
  files.bytes(path).then((bytes) => saveAs(nameOf(path), bytes), toastError);
}
