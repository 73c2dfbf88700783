import { readdirSync, readlinkSync } from 'node:fs';
import type { Socket } from 'node:net';
import { commandOf, processIds, readProc } from './process-tree';

/**
 * The id of the command whose process is at the other end of a loopback connection.
 * The kernel is asked, since not every client passes on a name that is put in its proxy's URL.
 */
export function commandBehind({ remotePort, localPort }: Socket): string | undefined {
  if (!remotePort || !localPort) return undefined;
  const inode = inodeOf('tcp', remotePort, localPort) ?? inodeOf('tcp6', remotePort, localPort);
  const owner = inode && ownerOf(inode);
  return owner ? currentCommand(commandAbove(owner)) : undefined;
}

/** Some programs, such as Chromium, write their title over their environment. Then a parent tells. */
function commandAbove(pid: number): string | undefined {
  const parent = Number(/^PPid:\s*(\d+)/m.exec(readProc(pid, 'status'))?.[1]);
  return commandOf(pid) ?? (parent > 1 ? commandAbove(parent) : undefined);
}

/** Of the processes that hold a socket, the newest is the likeliest. */
export function ownerOf(inode: string): number | undefined {
  return processIds().findLast((pid) => holds(pid, `socket:[${inode}]`));
}

function inodeOf(table: string, from: number, to: number): string | undefined {
  const portOf = (address = ''): number => Number.parseInt(address.slice(-4), 16);
  return readProc(process.pid, `net/${table}`)
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .find(([, local, remote]) => portOf(local) === from && portOf(remote) === to)?.[9];
}

function holds(pid: number, file: string): boolean {
  const folder = `/proc/${pid}/fd`;
  const descriptors = unlessGone(() => readdirSync(folder)) ?? [];
  return descriptors.some((fd) => unlessGone(() => readlinkSync(`${folder}/${fd}`)) === file);
}

function unlessGone<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

// A process names its command in its environment, once. A kernel goes on to work for later commands.
const successors = new Map<string, string>();

/** From now on, what was started by `first` counts as part of `latest`. Without `latest` that is undone. */
export function handOver(first: string, latest?: string): void {
  if (latest === undefined) successors.delete(first);
  else successors.set(first, latest);
}

function currentCommand(first: string | undefined): string | undefined {
  return (first && successors.get(first)) ?? first;
}
