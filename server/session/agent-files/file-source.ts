import { decodeText } from '@/server/platform/encoding';

export const MAX_FILE_BYTES = 1024 * 1024;
export const MAX_FOLDER_FILES = 500;

export interface AgentFile {
  /** From the repository's root, as it was asked for or found. */
  path: string;
  /** With symlinks resolved. */
  realPath: string;
  /** Decoded, with no byte order mark, and `\n` for every line ending. */
  text: string;
}

/** Each warning names a file that is there but could not be read. */
export interface Reading {
  files: AgentFile[];
  warnings: string[];
}

/** A repository's files. Symlinks are followed as long as they stay inside it. */
export interface FileSource {
  /** Those of the paths that are files, in the same order. */
  read(paths: string[]): Promise<Reading>;
  /** The files at any depth whose path from `folder` fits `wanted`, sorted by path. */
  readFolder(folder: string, wanted: RegExp): Promise<Reading>;
  isFolder(path: string): Promise<boolean>;
}

export const unread = (path: string, why: string): Reading => ({
  files: [],
  warnings: [`${path} was not loaded: ${why}.`],
});

export const TOO_LARGE = 'it is larger than 1 MB';
export const BROKEN_LINK = 'it is a symlink that leads to nothing in the repository';

export function decoded(path: string, realPath: string, bytes: Uint8Array): Reading {
  const text = decodeText(bytes);
  return text.includes('\0')
    ? unread(path, 'it is not text')
    : { files: [{ path, realPath, text }], warnings: [] };
}

export function joined(readings: Reading[]): Reading {
  return {
    files: readings.flatMap(({ files }) => files),
    warnings: readings.flatMap(({ warnings }) => warnings),
  };
}

export function tooMany(folder: string): Reading {
  return { files: [], warnings: [`${folder} holds too much, so only its first files were loaded.`] };
}
