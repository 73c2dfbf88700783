import { findPaths, readFile, resolvePaths, writeFile } from '@/lib/executor/files';
import { explained, tooLarge } from '@/server/executor/failures';
import { chunksOf, hashOf, newHash, statFile } from '@/server/executor/files/load';
import { realPath, spelledOnDisk } from '@/server/executor/files/real-path';
import { saveFile } from '@/server/executor/files/save';
import { type Handler, handle } from '@/server/executor/handler';

export const fileHandlers: Handler[] = [
  handle(resolvePaths, async ({ paths }) => ({
    paths: await Promise.all(paths.map((path) => explained(path, () => realPath(path)))),
  })),

  handle(findPaths, async ({ paths }) => ({
    found: await Promise.all(
      paths.map((path) =>
        explained(path, () => {
          const spelled = spelledOnDisk(path);
          return { ...spelled, resolved: realPath(spelled.written) };
        }),
      ),
    ),
  })),

  handle(readFile, ({ path, maxBytes, knownHashes }, call) =>
    explained(path, async () => {
      const { size } = statFile(path);
      if (size > maxBytes) throw tooLarge(path, size, maxBytes);
      if (knownHashes?.length) {
        const hash = hashOf(chunksOf(path));
        if (knownHashes.includes(hash)) return { hash };
      }
      const hash = newHash();
      for (const chunk of chunksOf(path)) {
        call.signal.throwIfAborted();
        hash.update(chunk);
        await call.send(chunk);
      }
      return { hash: hash.digest('hex') };
    }),
  ),

  handle(writeFile, ({ path, expectedHash }, call) =>
    explained(path, () => saveFile(path, call.body, expectedHash, call.signal)),
  ),
];
