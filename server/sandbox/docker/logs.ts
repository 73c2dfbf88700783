import { PassThrough } from 'node:stream';
import { finished } from 'node:stream/promises';
import type Docker from 'dockerode';
import type { OutputTail } from '@/server/sandbox/output-tail';
import { writerTo } from '@/server/sandbox/streams';

/** Adds the last lines that the container printed, after `from` if that is given. */
export async function readLog(container: Docker.Container, tail: OutputTail, from?: string): Promise<void> {
  const since = from === undefined ? 0 : Date.parse(from) / 1000;
  const log = await container.logs({ stdout: true, stderr: true, tail: 20, since });
  const source = new PassThrough();
  const sink = writerTo((chunk) => tail.write(chunk));
  container.modem.demuxStream(source, sink, sink);
  await finished(source.end(log));
}
