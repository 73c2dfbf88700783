import { readFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { packageFile } from '@/server/platform/package-files';
import { BadBackup, readBackup } from './reader';

const tar = gunzipSync(readFileSync(packageFile('e2e', 'upgrades', 'releases', '0.1.0', 'backup.tar.gz')));
const pause = async (rounds) => {
  for (let round = 0; round < rounds; round++) await setImmediate();
};

test('wherever and whenever unzipping fails, the reading ends and calls the backup damaged', async () => {
  const rounds = fc.nat(3);
  const cases = [fc.nat(tar.length / 512), fc.constantFrom(2 ** 14, 2 ** 18), rounds, rounds];
  const property = fc.asyncProperty(...cases, async (blocks, size, beforeFailure, perPiece) => {
    const unzipped = new Readable({ read() {} });
    const good = tar.subarray(0, blocks * 512);
    const reading = readBackup(unzipped, () => pause(perPiece)).catch((error) => error);
    for (let at = 0; at < good.length; at += size) {
      unzipped.push(good.subarray(at, at + size));
      await pause(beforeFailure);
    }
    unzipped.destroy(Object.assign(new Error('invalid distance'), { code: 'Z_DATA_ERROR' }));
    const error = await reading;
    expect(error).toBeInstanceOf(BadBackup);
    expect(error.message).toBe('is damaged: invalid distance');
  });
  await fc.assert(property, { seed: 1, numRuns: 300, timeout: 10_000, endOnFailure: true });
});
