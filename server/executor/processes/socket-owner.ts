import { readdirSync, readlinkSync } from 'node:fs';
import type { Socket } from 'node:net';
import { commandOf, processIds, readProc } from './process-tree';

/** A process's descriptor for a socket. */
interface Hold {
  pid: number;
  descriptor: string;
  inode: string;
}

/** By their ports, the connections of the process that was last found. An install opens a thousand at once. */
let lastFound = new Map<string, Hold>();

/**
 * The id of the command whose process is at the other end of a loopback connection.
 * The kernel is asked, since not every client passes on a name that is put in its proxy's URL.
 */
export function commandBehind({ remotePort, localPort }: Socket): string | undefined {
  const ports = `${remotePort} ${localPort}`;
  const known = lastFound.get(ports);
  if (!known || inodeAt(known.descriptor) !== known.inode) lastFound = holdsBeside(ports);
  const hold = lastFound.get(ports);
  return hold && currentCommand(commandAbove(hold.pid));
}

/** All the connections of the process that has this one. */
function holdsBeside(wanted: string): Map<string, Hold> {
  const connections = connectionsByInode();
  for (const pid of processIds().reverse()) {
    const holds = new Map(holdsOf(pid).map((hold) => [connections.get(hold.inode) ?? '', hold]));
    if (holds.has(wanted)) return holds;
  }
  return new Map();
}

/** Some programs, such as Chromium, write their title over their environment. Then a parent tells. */
function commandAbove(pid: number): string | undefined {
  const parent = Number(/^PPid:\s*(\d+)/m.exec(readProc(pid, 'status'))?.[1]);
  return commandOf(pid) ?? (parent > 1 ? commandAbove(parent) : undefined);
}

/** Of the processes that hold a socket, the newest is the likeliest. */
export function ownerOf(inode: string): number | undefined {
  return processIds().findLast((pid) => holdsOf(pid).some((hold) => hold.inode === inode));
}

/** Gives each one's own port and its peer's. */
function connectionsByInode(): Map<string | undefined, string> {
  const portOf = (address = ''): number => Number.parseInt(address.slice(-4), 16);
  const rows = ['tcp', 'tcp6']
    .flatMap((table) => readProc(process.pid, `net/${table}`).split('\n'))
    .map((line) => line.trim().split(/\s+/));
  return new Map(rows.map((row) => [row[9], `${portOf(row[1])} ${portOf(row[2])}`]));
}

function holdsOf(pid: number): Hold[] {
  const folder = `/proc/${pid}/fd`;
  return (unlessGone(() => readdirSync(folder)) ?? []).flatMap((name) => {
    const descriptor = `${folder}/${name}`;
    const inode = inodeAt(descriptor);
    return inode ? [{ pid, descriptor, inode }] : [];
  });
}

function inodeAt(descriptor: string): string | undefined {
  return /^socket:\[(\d+)\]$/.exec(unlessGone(() => readlinkSync(descriptor)) ?? '')?.[1];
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
