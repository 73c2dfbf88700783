import { execFile } from 'node:child_process';
import { statfsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { HOME, OperationFailure, STATE_FOLDER } from '@/lib/executor/operation';
import { measureSpace } from '@/lib/executor/space';
import { WORKSPACE } from '@/lib/protocol/sandbox';
import { type Handler, handle } from '@/server/executor/handler';

const LOOK_EVERY_MS = { least: 1000, most: 10_000 };
/** As fast as a good disk writes. With room for several seconds of that, a sandbox can sleep for as long. */
const BYTES_A_MS = 2 * 2 ** 20;
/** What a neighbour deletes can hide what this sandbox adds. */
const LONGEST_WAIT_MS = 5 * 60_000;
const REST_PER_WALK = 5;

let lastWalk = { diskUsed: 0, tookMs: 0 };

export const measureSpaceHandler: Handler = handle(measureSpace, async ({ afterGrowthOf }, { signal }) => {
  if (afterGrowthOf !== undefined) await untilGrown(afterGrowthOf, signal);
  const [began, used] = [Date.now(), diskUsed()];
  const bytes = await walk(signal);
  lastWalk = { diskUsed: used, tookMs: Date.now() - began };
  return { bytes };
});

/** A walk is dear and the disk's own count is not, and the files cannot grow by more than the disk fills. */
async function untilGrown(bytes: number, signal: AbortSignal): Promise<void> {
  const deadline = Date.now() + LONGEST_WAIT_MS;
  await sleep(lastWalk.tookMs * REST_PER_WALK, undefined, { signal });
  for (let lowest = lastWalk.diskUsed; Date.now() < deadline; ) {
    const used = diskUsed();
    if (used - lowest > bytes) return;
    lowest = Math.min(lowest, used);
    const safeMs = (bytes - (used - lowest)) / BYTES_A_MS;
    await sleep(Math.min(Math.max(safeMs, LOOK_EVERY_MS.least), LOOK_EVERY_MS.most), undefined, { signal });
  }
}

function diskUsed(): number {
  const { blocks, bfree, bsize } = statfsSync(WORKSPACE);
  return (blocks - bfree) * bsize;
}

function walk(signal: AbortSignal): Promise<number> {
  const args = ['-sxkc', `--exclude=${STATE_FOLDER}`, WORKSPACE, HOME];
  return new Promise((resolve, reject) => {
    // du fails if a file vanishes or a folder is closed to it, and still gives the total of the rest.
    execFile('du', args, { signal, maxBuffer: 2 ** 24 }, (_error, output) => {
      const kilobytes = /(\d+)\t[^/\n]+\n$/.exec(output)?.[1];
      if (kilobytes) resolve(Number(kilobytes) * 1024);
      else reject(new OperationFailure('failed', 'du could not measure the workspace.'));
    });
  });
}
