// A backup is a gzipped tar archive: a label, the files under their paths in the data folder, and a manifest.
import { z } from 'zod';

/** Raise it only with a change that earlier versions would misread. Every earlier format stays readable. */
export const FORMAT = 2;
/** The folders of bare repositories. Checkpoints borrow from mirrors, so they are read first. */
export const REPOSITORY_FOLDERS = ['checkpoints', 'mirrors'];
export const LABEL_ENTRY = 'berth-backup.json';
export const MANIFEST_ENTRY = 'manifest.json';

/**
 * tar wants a size first, and a workspace's is not known until it has been read. So a large file is cut into
 * `NAME`, `NAME~000001` and so on. No name of git's has a tilde.
 */
export const PIECE_BYTES = 8 * 2 ** 20;
export const PIECE_SUFFIX = /~\d{6,}$/;
export const pieceName = (name: string, index: number): string =>
  index === 0 ? name : `${name}~${String(index).padStart(6, '0')}`;

export const label = z.object({ format: z.number(), version: z.string(), createdAt: z.string() });
export type Label = z.infer<typeof label>;

const note = z.object({ sessionId: z.string(), text: z.string() });

export const manifest = z.object({
  /** SHA-256 by name. A file that is not listed here could not be read to its end, and is void. */
  files: z.record(z.string(), z.string()),
  sessions: z.number(),
  /** Workspaces that the backup lacks, each with the cause. */
  missing: z.array(note),
  /** Workspaces in which some files could not be read. */
  warnings: z.array(note),
});
export type Manifest = z.infer<typeof manifest>;
