import { createHash } from 'node:crypto';
import { Readable, type Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { pack } from 'tar-stream';
import { orAbort } from '@/server/platform/abort';
import { packageVersion } from '@/server/platform/package-files';
import {
  FORMAT,
  LABEL_ENTRY,
  type Label,
  MANIFEST_ENTRY,
  type Manifest,
  PIECE_BYTES,
  pieceName,
} from './format';

/** Writes a backup's tar archive, no faster than `output` takes it. It does not end `output`. */
export class BackupWriter {
  readonly #pack = pack();
  readonly #files = new Map<string, string>();
  readonly #written: Promise<void>;

  static async start(output: Writable, signal: AbortSignal): Promise<BackupWriter> {
    const writer = new BackupWriter(output, signal);
    const label: Label = { format: FORMAT, version: packageVersion(), createdAt: new Date().toISOString() };
    await writer.#entry(LABEL_ENTRY, Buffer.from(JSON.stringify(label)));
    return writer;
  }

  private constructor(
    output: Writable,
    private readonly signal: AbortSignal,
  ) {
    this.#written = pipeline(Readable.from(this.#pack, { objectMode: false }), output, { end: false });
    this.#written.catch(() => {});
  }

  /** If `source` fails, the file is void. It may be added again. */
  async add(name: string, source: AsyncIterable<Uint8Array>): Promise<void> {
    const hash = createHash('sha256');
    let held: Uint8Array[] = [];
    let size = 0;
    let pieces = 0;
    const flush = async (): Promise<void> => {
      await this.#entry(pieceName(name, pieces++), Buffer.concat(held));
      held = [];
      size = 0;
    };
    for await (const bytes of source) {
      hash.update(bytes);
      held.push(bytes);
      size += bytes.length;
      if (size >= PIECE_BYTES) await flush();
    }
    if (size > 0 || pieces === 0) await flush();
    this.#files.set(name, hash.digest('hex'));
  }

  makeVoid(name: string): void {
    this.#files.delete(name);
  }

  async finish(summary: Omit<Manifest, 'files'>): Promise<void> {
    const manifest: Manifest = { ...summary, files: Object.fromEntries(this.#files) };
    await this.#entry(MANIFEST_ENTRY, Buffer.from(JSON.stringify(manifest)));
    this.#pack.finalize();
    await orAbort(this.#written, this.signal);
  }

  #entry(name: string, content: Buffer): Promise<void> {
    const taken = new Promise<void>((resolve, reject) => {
      this.#pack
        .entry({ name, mode: 0o600 }, content, (error) => (error ? reject(error) : resolve()))
        .on('error', reject);
    });
    return orAbort(taken, this.signal);
  }
}
