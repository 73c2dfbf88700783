import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { type Header, pack } from 'tar-stream';

/** `file` names one on this machine, which is read as the archive is. */
export type Entry = Partial<Header> & { name: string; content?: Buffer | string; file?: string };

/** A tar file, which is how the engine takes files. */
export function archive(entries: Entry[]): Readable {
  const tar = pack();
  async function fill(): Promise<void> {
    for (const { content, file, ...header } of entries) {
      // A failure reaches the reader through the archive.
      if (file === undefined) tar.entry(header, content ?? '').on('error', () => {});
      else {
        const { size } = await stat(file);
        await pipeline(createReadStream(file), tar.entry({ ...header, size }));
      }
    }
    tar.finalize();
  }
  fill().catch((error: Error) => tar.destroy(error));
  return Readable.from(tar);
}
