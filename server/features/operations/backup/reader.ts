import { createHash, type Hash } from 'node:crypto';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { extract } from 'tar-stream';
import type { z } from 'zod';
import { messageOf } from '@/lib/protocol/errors';
import { DATABASE_FILE } from '@/server/db/database';
import { packageVersion } from '@/server/platform/package-files';
import { KEY_FILE } from '@/server/platform/vault';
import {
  FORMAT,
  LABEL_ENTRY,
  type Label,
  label as labelSchema,
  MANIFEST_ENTRY,
  type Manifest,
  manifest as manifestSchema,
  PIECE_BYTES,
  PIECE_SUFFIX,
} from './format';

const MAX_ENTRY_BYTES = 16 * PIECE_BYTES;
const IN_A_FOLDER =
  /^(?:archives\/[\w-]+\.tar(?:\.gz)?|(?:mirrors|checkpoints)\/[\w-]+\.git(?:\/(?!\.\.?(?:\/|$))[^/\0]+)+)$/;

/** The message completes "The backup ...". */
export class BadBackup extends Error {
  constructor(
    message: string,
    readonly remedy = 'Copy it again from where it is kept, or use another backup.',
  ) {
    super(message);
  }
}

export function tooNew({ version }: Label): BadBackup {
  const versions = `is from a newer Berth, ${version}, than this one, ${packageVersion()}`;
  return new BadBackup(versions, 'Restore it with that version or a later one.');
}

export interface Contents {
  label: Label;
  manifest: Manifest;
  /** Files that were read and do not count. */
  voided: string[];
}

/** Gets each piece of each file. A first piece replaces what there was under that name. */
export type PieceTaker = (name: string, bytes: Buffer, isFirst: boolean) => Promise<void>;

/** Reads a backup's tar archive to its end, and checks it. Until that, the pieces are not to be trusted. */
export async function readBackup(tar: AsyncIterable<Uint8Array>, take?: PieceTaker): Promise<Contents> {
  const hashes = new Map<string, Hash>();
  let label: Label | undefined;
  let manifest: Manifest | undefined;
  for await (const { entry, bytes } of entriesOf(tar)) {
    if (!label) label = labelIn(entry, bytes);
    else if (entry === MANIFEST_ENTRY) manifest = parsed(manifestSchema, entry, bytes);
    else {
      const name = entry.replace(PIECE_SUFFIX, '');
      if (![DATABASE_FILE, KEY_FILE].includes(name) && !IN_A_FOLDER.test(name))
        throw damaged(`${JSON.stringify(entry)} does not belong in it`);
      const hash = (name !== entry && hashes.get(name)) || createHash('sha256');
      hashes.set(name, hash.update(bytes));
      await take?.(name, bytes, name === entry);
    }
  }
  if (!label) throw new BadBackup('is empty');
  if (!manifest) throw damaged('its end is missing');
  const { files } = manifest;
  for (const name of new Set([DATABASE_FILE, KEY_FILE, ...Object.keys(files)])) {
    const hash = hashes.get(name);
    if (!hash) throw damaged(`${name} is missing`);
    if (hash.digest('hex') !== files[name]) throw damaged(`${name} does not match its checksum`);
  }
  return { label, manifest, voided: [...hashes.keys()].filter((name) => !(name in files)) };
}

const damaged = (how: string): BadBackup => new BadBackup(`is damaged: ${how}`);

async function* entriesOf(tar: AsyncIterable<Uint8Array>): AsyncGenerator<{ entry: string; bytes: Buffer }> {
  const entries = extract();
  const source = Readable.from(tar, { objectMode: false });
  source.on('error', (error) => entries.destroy(error)).pipe(entries);
  try {
    for await (const stream of entries) {
      const { name, type, size } = stream.header;
      if (type !== 'file' || size > MAX_ENTRY_BYTES) throw new BadBackup('was not made by berth backup');
      yield { entry: name, bytes: await buffer(stream) };
    }
  } catch (error) {
    // Of the source's own failures, only those of unzipping say anything about the backup.
    const fault = source.errored ?? error;
    const unzipping = fault instanceof Error && 'code' in fault && String(fault.code).startsWith('Z_');
    if (fault instanceof BadBackup || (source.errored && !unzipping)) throw fault;
    const foreign = messageOf(fault) === 'incorrect header check';
    throw foreign ? new BadBackup('was not made by berth backup') : damaged(messageOf(fault));
  } finally {
    source.destroy();
  }
}

function labelIn(entry: string, bytes: Buffer): Label {
  if (entry !== LABEL_ENTRY) throw new BadBackup('was not made by berth backup');
  const label = parsed(labelSchema, entry, bytes);
  if (label.format <= FORMAT) return label;
  throw tooNew(label);
}

function parsed<Value>(schema: z.ZodType<Value>, entry: string, bytes: Buffer): Value {
  try {
    return schema.parse(JSON.parse(bytes.toString()));
  } catch {
    throw damaged(`${entry} cannot be read`);
  }
}
