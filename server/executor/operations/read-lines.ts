import { setImmediate as nextRound } from 'node:timers/promises';
import { MAX_EDIT_BYTES, readLines } from '@/lib/executor/text';
import { explained } from '@/server/executor/failures';
import { chunksOf, hashOf, newHash, statFile } from '@/server/executor/files/load';
import { type Handler, handle } from '@/server/executor/handler';
import { LineWindow } from '@/server/executor/text/line-window';
import { BOM, detectEncoding, isPdf } from '@/server/platform/encoding';

/** The first chunk decides the encoding, so it is large enough to be all of nearly any source file. */
const CHUNK_BYTES = 2 * 1024 * 1024;

export const readLinesHandler: Handler = handle(readLines, ({ path, ...limits }, call) =>
  explained(path, async () => {
    const { size } = statFile(path);
    const editable = size <= MAX_EDIT_BYTES;
    const chunks = chunksOf(path, CHUNK_BYTES);
    try {
      const first: Buffer = chunks.next().value ?? Buffer.alloc(0);
      const codec = detectEncoding(first);
      if (!codec) {
        const hash = editable ? hashOf(chunksOf(path)) : null;
        return { lines: [], cutLines: [], totalLines: null, size, hash, encoding: null, isPdf: isPdf(first) };
      }

      const hash = newHash().update(first);
      const decoder = codec.decoder();
      const start = decoder.write(first);
      const window = new LineWindow(limits, start.includes('\r') && !start.includes('\n') ? '\r' : '\n');
      window.add(start.startsWith(BOM) ? start.slice(1) : start);
      let whole = true;
      for (const chunk of chunks) {
        whole = editable || !window.full;
        if (!whole) break;
        if (editable) hash.update(chunk);
        window.add(decoder.write(chunk));
        await nextRound(undefined, { signal: call.signal });
      }
      window.add(decoder.end() ?? '');
      window.end();

      return {
        lines: window.lines,
        cutLines: window.cutLines,
        totalLines: whole ? window.totalLines : null,
        size,
        hash: editable ? hash.digest('hex') : null,
        encoding: codec.name,
        isPdf: isPdf(first),
      };
    } finally {
      chunks.return(undefined);
    }
  }),
);
